/* ticks: the clock of timed calls and zones, and its overhead. A tick is a cycle of the processor's
 * counter if uses_cycles is true, and otherwise a nanosecond of CLOCK_MONOTONIC. */
#pragma once

#include "cycles.h"
#include "runtime/runtime.h"

static inline uint64_t ticks_now(bool uses_cycles)
{
    if (__builtin_expect(!uses_cycles, false))
        return runtime_clock_ns(CLOCK_MONOTONIC);
    return cycles_now();
}

/* Measures the overhead of timing by comparing two empty functions. timed_nothing() must be timed
 * into *record, and nothing() must not be timed. */
struct timing_cost ticks_calibrate(bool uses_cycles, void (*timed_nothing)(void),
                                   void (*nothing)(void), struct timing_record *record);
