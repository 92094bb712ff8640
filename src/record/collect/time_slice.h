/* time_slice: a piece of one thread's time, with its place on the clock. The CPU and off-CPU
 * collectors announce these as they go, for those that need to know what a thread did when. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum slice_kind {
    SLICE_RUNNING,
    SLICE_SPINNING, /* It was on a CPU, but only waiting. */
    SLICE_RUNNABLE, /* It was waiting for a core. */
    SLICE_BLOCKED,
    SLICE_KINDS
};

/* The thread was seen on this stack from start_ns to end_ns, by CLOCK_MONOTONIC. For a sample, the
 * two are equal. The weight is the time that this stands for, so the weights of the slices that lie
 * in any part of the run are an unbiased estimate of how the thread spent that part. */
struct time_slice {
    int64_t start_ns, end_ns, weight_ns;
    uint32_t node;
    int32_t wait; /* Its row in the wait table, without a holder; PROFILE_NONE while running. */
    enum slice_kind kind;
    bool is_in_hooked_wait; /* For spinning: the runtime will report who has ended that wait. */
};
