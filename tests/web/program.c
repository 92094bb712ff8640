/* Two named threads, in two phases, with something for every view of the page. */
#include "../programs/clocks.h"

#include <pthread.h>
#include <tare.h>
#include <unistd.h>

#ifndef PARSE_S
#define PARSE_S 0.01
#endif

enum { ROUNDS = 15 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t halfway;

static inline __attribute__((always_inline)) void checksum(void)
{
    SPIN(0.003); /* Inlined. */
}

KEEP void parse(void)
{
    TARE_ZONE("parse");
    SPIN(PARSE_S); /* The line that parses. */
    checksum();
}

KEEP int odd(int depth);

KEEP int even(int depth)
{
    TARE_ZONE("descend");
    SPIN(0.001);
    return depth ? 1 + odd(depth - 1) : 0;
}

KEEP int odd(int depth)
{
    SPIN(0.001);
    return 1 + even(depth - 1);
}

KEEP void store(void)
{
    pthread_mutex_lock(&lock);
    usleep(10000);
    pthread_mutex_unlock(&lock);
}

#ifndef WITHOUT_AUDIT
KEEP void audit(void)
{
    SPIN(0.1);
}
#endif

static void *work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    struct tare_zone reading = TARE_ZONE_BEGIN("reading");
    for (int i = 0; i < ROUNDS; i++) {
        parse();
        TARE_VALUE("round", i);
    }
    tare_zone_end(&reading);
    pthread_barrier_wait(&halfway);
    TARE_ZONE("writing");
    for (int i = 0; i < ROUNDS; i++) {
        even(4);
        store();
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    pthread_barrier_init(&halfway, NULL, 2);
    pthread_create(&threads[0], NULL, work, "left");
    pthread_create(&threads[1], NULL, work, "right");
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
#ifndef WITHOUT_AUDIT
    audit();
#endif
    return 0;
}
