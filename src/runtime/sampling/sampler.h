/* sampler: takes samples of a thread's stack while the thread runs, from a signal handler. */
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

/* Starts to sample the calling thread, whose state is `thread`. It does nothing if the samples come
 * from the perf ring. If no timer can be made, it reports a warning. is_new says that the thread
 * has only just begun, so that its clocks need not be read. */
void sampler_start(struct thread_state *thread, bool is_new);
/* Stop the calling thread's tick timer for a while, and start it again. */
void sampler_pause(struct thread_state *thread);
void sampler_resume(struct thread_state *thread);
/* Stops sampling a thread. A few more signals may come from the perf timer, and are ignored. */
void sampler_stop(struct thread_state *thread);
/* Stops sampling a thread, and waits until no more signals can come. */
void sampler_silence(struct thread_state *thread);
/* Blocks every signal except the sampling signal, so that the time of a call that the runtime makes
 * for the program is still sampled there. Returns the mask to restore. */
uint64_t sampler_block_other_signals(void);
/* Call this once an exec has been announced. It waits until the recorder has stopped the calling
 * thread's perf timer, and discards the sampling signals that are pending. They would survive the
 * exec, and kill a program that has no handler for them. */
void sampler_prepare_for_exec(void);
/* Sends a sample that asks for the id of its stack (see channel/stack_id.h). Returns false if the
 * ring is full. */
bool sampler_request_stack_id(struct thread_state *thread, const ucontext_t *context,
                              uint64_t request_id);
