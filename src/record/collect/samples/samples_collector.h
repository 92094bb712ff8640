/* samples_collector: takes each thread's samples from its ring, unwinds their stacks, and hands
 * them to the on_sample function of every collector. */
#pragma once

#include "record/stack/unwind_thread.h"
#include "record/target/thread.h"

/* Does the same for a sample of CPU time that came from the perf ring. */
void samples_add_from_perf(struct traced_thread *thread, const struct stack_source *source,
                           int64_t time_ns);
