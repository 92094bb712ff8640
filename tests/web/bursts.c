/* Computes in bursts that are shorter than a sample's period, between waits; then without a pause,
 * and then in threads that are too brief to be sampled. */
#include "../programs/clocks.h"

#include <pthread.h>
#include <tare.h>
#include <unistd.h>

KEEP void burst(void)
{
    SPIN(0.0005);
}

KEEP void stretch(void)
{
    SPIN(0.1);
}

static void *return_at_once(void *result)
{
    return result;
}

int main(void)
{
    struct tare_zone loading = TARE_ZONE_BEGIN("load level(3)");
    for (int i = 0; i < 400; i++) {
        usleep(2000);
        burst();
    }
    tare_zone_end(&loading);
    TARE_ZONE("save level(3)");
    stretch();
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, return_at_once, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
