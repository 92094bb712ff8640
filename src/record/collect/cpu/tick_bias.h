/* tick_bias: detects threads that work in step with the kernel's tick.
 *
 * A burst is a thread's work between two waits. Ticks that are independent of the program fall
 * evenly over its bursts. If a thread wakes at a multiple of the tick, they always fall at the same
 * few places, and the samples say nothing of the rest. Kuiper's test on those places detects that,
 * and its statistic bounds the error: no stretch of the burst has a share of the ticks that differs
 * by more than that from its share of the time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TICK_PHASE_BINS = 64, MAX_TICKS_PER_BURST = 32 };

/* A histogram of where in their bursts ticks fell. All zeros is an empty one. */
struct tick_phases {
    uint32_t bins[TICK_PHASE_BINS];
    int64_t in_long_bursts; /* Ticks in bursts too long to keep, which count as evenly spread. */
    int64_t ticks, kernel_ticks;
};

/* The burst that a thread is in. Times are those of the thread's CPU clock. */
struct burst {
    int64_t start_ns, start_dispatches, start_preemptions;
    int64_t preemptions; /* The thread's count of preemptions at the last tick. */
    int64_t tick_count, kernel_ticks;
    int64_t ticks_ns[MAX_TICKS_PER_BURST];
};

/* Records a tick that came when the thread's CPU clock and count of preemptions had these
 * values. */
void burst_add_tick(struct burst *burst, int64_t clock_ns, int64_t preemptions, bool in_kernel);
/* Ends the burst, since the thread was seen waiting with this CPU time and number of dispatches.
 * Its ticks go into the histogram. */
void burst_end(struct burst *burst, int64_t clock_ns, int64_t dispatches,
               struct tick_phases *phases);

void tick_phases_add(struct tick_phases *sum, const struct tick_phases *phases);
/* Returns the fraction of the ticks that may be misplaced, or 0 if chance explains the
 * histogram. */
double tick_phases_bias(const struct tick_phases *phases);
