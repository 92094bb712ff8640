/* ticks: the clock of timed calls and zones, and what reading it costs. */
#pragma once

#include "runtime/runtime.h"

static inline uint64_t ticks_now(bool uses_cycles)
{
    if (__builtin_expect(!uses_cycles, false))
        return runtime_clock_ns(CLOCK_MONOTONIC);
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles = 0;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}

/* Compares two empty functions, of which the first is timed into the record. */
struct timing_cost ticks_calibrate(bool uses_cycles, void (*timed_nothing)(void),
                                   void (*nothing)(void), struct timing_record *record);
