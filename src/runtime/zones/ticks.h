/* ticks: the clock of timed calls and zones, and what reading it costs. */
#pragma once

#include "cycles.h"
#include "runtime/runtime.h"

static inline uint64_t ticks_now(bool uses_cycles)
{
    if (__builtin_expect(!uses_cycles, false))
        return runtime_clock_ns(CLOCK_MONOTONIC);
    return cycles_now();
}

/* Compares two empty functions, of which the first is timed into the record. */
struct timing_cost ticks_calibrate(bool uses_cycles, void (*timed_nothing)(void),
                                   void (*nothing)(void), struct timing_record *record);
