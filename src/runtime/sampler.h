/* sampler: a timer on each thread's CPU clock, whose signal sends the registers and the stack. */
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

void sampler_start(struct thread *thread); /* On that thread. */
void sampler_stop(struct thread *thread);
/* Sends a sample that asks for its place. Fails if the ring is full. */
bool sampler_ask(struct thread *thread, const ucontext_t *context, uint64_t question);
