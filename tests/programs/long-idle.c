/* Is idle for long enough that the recorder slows its polls, and then waits elsewhere. */
#include "clocks.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

static volatile long steps;

KEEP void long_wait(void)
{
    steps += sleep(2);
}

KEEP void short_wait(void)
{
    steps += poll(NULL, 0, 400);
}

int main(void)
{
    double start_s = clock_s(CLOCK_MONOTONIC);
    long_wait();
    double middle_s = clock_s(CLOCK_MONOTONIC);
    short_wait();
    printf("long_wait %f\nshort_wait %f\n", middle_s - start_s,
           clock_s(CLOCK_MONOTONIC) - middle_s);
}
