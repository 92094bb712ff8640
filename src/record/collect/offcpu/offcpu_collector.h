/* offcpu_collector: divides the time in which each thread was blocked or waiting for a core among
 * stacks and waits. offcpu_times.h explains the method. */
#pragma once

#include "record/target/thread.h"

/* Adds the wait that the thread is in, if any, to these tracks, as if it ended at the last poll. */
void offcpu_track_open_wait(const struct traced_thread *thread, struct tracks *tracks,
                            struct timeline *timeline);
/* Returns that wait as a slice, which has no weight if the thread is not waiting. */
struct time_slice offcpu_open_wait(const struct traced_thread *thread);
