/* timings: turns one thread's timed calls from ticks in shared memory into rows of the raw profile.
 * Zones and the timeline use the same clock and records. */
#pragma once

#include "record/target/process.h"

/* Chooses the cycle counter if that is allowed and steady, and otherwise the kernel's clock. It
 * must be called before the next two functions, because it starts the calibration. */
enum timing_clock timings_choose_clock(bool may_use_cycles);
/* Returns the length of one of the clock's ticks. */
double timings_tick_s(enum timing_clock clock);
/* Converts a time of CLOCK_MONOTONIC to the clock's ticks. */
uint64_t timings_ticks_at(enum timing_clock clock, int64_t ns);

/* How ticks become seconds. inner_ticks is the part of each measured time that is the cost of
 * measuring, and is subtracted. */
struct timing_scale {
    double tick_s, inner_ticks;
};

struct timing_scale timings_scale(enum timing_clock clock, struct timing_cost cost);
/* Subtracts an earlier copy of the same record, which leaves the calls since then. */
void timings_take_off(struct timing_record *record, const struct timing_record *before);
/* Fills in the count and times of *timing from `record`, and appends its histogram to `buckets`, as
 * belonging to row `number`. Returns false if the record has been damaged. */
bool timings_describe(const struct timing_record *record, struct timing_scale scale, int32_t number,
                      GArray *buckets, struct timing *timing);

/* Returns a copy of the thread's timing_records, or NULL if no calls are timed. */
GArray *timings_read(const struct traced_process *process, const struct traced_thread *thread);
/* Appends the timings of the thread that is being flushed. `before` is what timings_read returned
 * when the window opened, or NULL. Returns false if the records have been damaged. */
bool timings_flush(const struct traced_process *process, const struct traced_thread *thread,
                   const GArray *before, struct raw_profile *raw);
