/* Works only between the kernel's ticks, for half of each, so a timer never finds it running. */
#include "clocks.h"

#include <stdio.h>

KEEP void work_until(double end_s)
{
    while (clock_s(CLOCK_MONOTONIC) < end_s)
        for (unsigned long x = 1, left = 5000; left--; x = x * x + 3)
            __asm__ volatile("" : "+r"(x));
}

int main(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    double tick_s = (double)tick.tv_nsec / 1e9, before_s = clock_s(CLOCK_MONOTONIC_COARSE);
    /* Ticks fall on whole multiples of their period. */
    long long first = (long long)(before_s / tick_s) + 2;
    for (long long i = first; clock_s(CLOCK_THREAD_CPUTIME_ID) < 0.8; i++) {
        long long wake_ns = i * tick.tv_nsec + tick.tv_nsec / 5;
        struct timespec wake = { wake_ns / 1000000000, wake_ns % 1000000000 };
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
        work_until((double)wake_ns / 1e9 + tick_s / 2);
    }
    printf("cpu %f\n", clock_s(CLOCK_THREAD_CPUTIME_ID));
    return 0;
}
