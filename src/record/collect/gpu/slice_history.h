/* slice_history: remembers what the threads of one process did when, in bounded memory.
 *
 * A full history is thinned rather than cut off. Every slice that weighs less than some threshold
 * is either dropped, or kept with the threshold as its weight, with the probability that preserves
 * its expected weight. So the slices in any part of the run remain an unbiased sample of it. */
#pragma once

#include "record/collect/time_slice.h"

#include <glib.h>
#include <sys/types.h>

struct thread_slice {
    struct time_slice slice;
    pid_t tid;
};

/* All zeros is an empty history. */
struct slice_history {
    struct thread_slice *slices; /* Roughly in the order of their ends. */
    guint count;
};

/* At 250 samples a second, this is about four minutes of one busy thread. */
enum { SLICE_HISTORY_CAPACITY = 1 << 16 };

void slice_history_add(struct slice_history *history, pid_t tid, const struct time_slice *slice);
/* Drops the slices that ended before this time. */
void slice_history_forget(struct slice_history *history, int64_t before_ns);
void slice_history_clear(struct slice_history *history);
