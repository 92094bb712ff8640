/* clock: reads the system's clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS ((int64_t)1000000)
#define NS_PER_S ((int64_t)1000000000)

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec time = { 0 };
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline int64_t clock_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* Reads the processor's cycle counter. */
uint64_t clock_cycles(void);

/* Returns the length of the kernel's tick. A CPU timer cannot fire more often than that. */
static inline int64_t clock_tick_ns(void)
{
    struct timespec tick = { 0 };
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

static inline double clock_seconds(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}
