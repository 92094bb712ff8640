/* One thread computes and another sleeps, until the file "stop" appears or a minute has passed. */
#include "clocks.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

KEEP void *compute(void *unused)
{
    for (int i = 0; i < 6000 && access("stop", F_OK) != 0; i++)
        SPIN(0.01);
    return unused;
}

KEEP void *idle(void *unused)
{
    sleep(60);
    return unused;
}

int main(void)
{
    pthread_t busy, sleepy;
    if (pthread_create(&sleepy, NULL, idle, NULL) || pthread_create(&busy, NULL, compute, NULL))
        return 1;
    close(creat("ready", 0600));
    return pthread_join(busy, NULL);
}
