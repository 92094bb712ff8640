/* sampler: a timer on each thread's CPU clock, whose signal sends the registers and the stack. */
#pragma once

#include "runtime/thread.h"

void sampler_start(struct thread *thread); /* On that thread. */
void sampler_stop(struct thread *thread);
