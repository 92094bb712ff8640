/* sampler: takes samples of a thread's stack while the thread runs, from a signal handler. */
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

void sampler_start(struct thread_state *thread); /* Call it on that thread. */
/* A few more signals may come from the perf timer, and are ignored. */
void sampler_stop(struct thread_state *thread);
/* Stops sampling, and waits until no more signals can come. */
void sampler_silence(struct thread_state *thread);
/* Blocks every signal but the sampling signal, so that the time in a call that is made for the
 * program is sampled in that call. Returns the mask to restore. */
uint64_t sampler_block_other_signals(void);
/* Drops the signals that have queued up for this thread while it had them blocked. They would
 * outlive an exec, and kill a program that has no handler for them. */
void sampler_discard_pending(void);
/* Sends a sample that asks for its place. Fails if the ring is full. */
bool sampler_ask(struct thread_state *thread, const ucontext_t *context, uint64_t request_id);
