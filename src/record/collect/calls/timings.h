/* timings: one thread's timed calls, from ticks in shared memory to seconds in the ledger. */
#pragma once

#include "record/target/process.h"

enum timing_clock timings_choose_clock(bool may_use_cycles);
double timings_tick_s(enum timing_clock clock);
uint64_t timings_ticks_at(enum timing_clock clock, int64_t ns); /* Of CLOCK_MONOTONIC. */

struct timing_scale {
    double tick_s, inner_ticks;
};

struct timing_scale timings_scale(enum timing_clock clock, struct timing_cost cost);
void timings_take_off(struct timing_record *record, const struct timing_record *before);
/* Fills in a timing's n and times, and appends its buckets under this number. Returns false if the
 * record has been damaged. */
bool timings_describe(const struct timing_record *record, struct timing_scale scale, int32_t number,
                      GArray *buckets, struct timing *timing);

/* Returns a copy of the thread's timing_records, or NULL if no calls are timed. */
GArray *timings_read(const struct traced_process *process, const struct traced_thread *thread);
/* Appends the timings of the ledger's next thread. Returns false if they have been damaged. */
bool timings_flush(const struct traced_process *process, const struct traced_thread *thread,
                   const GArray *before, struct raw_profile *raw);
