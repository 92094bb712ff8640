/* clock: reads the system's clocks, in nanoseconds. */
#pragma once

#include <stdbool.h>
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

static inline int64_t clock_coarse_step_ns(void)
{
    struct timespec step = { 0 };
    clock_getres(CLOCK_MONOTONIC_COARSE, &step);
    return step.tv_sec * NS_PER_S + step.tv_nsec;
}

/* Returns whether the kernel only emulates Linux, as gVisor does. Its coarse clock then has no
 * steps, while those of Linux are never as short as this. */
static inline bool clock_is_emulated(void)
{
    return clock_coarse_step_ns() < NS_PER_MS / 10;
}

/* Returns the length of the kernel's tick. A CPU timer cannot fire more often than that. gVisor
 * advances CPU clocks a hundred times a second. */
static inline int64_t clock_tick_ns(void)
{
    return clock_is_emulated() ? 10 * NS_PER_MS : clock_coarse_step_ns();
}

static inline double clock_seconds(int64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}
