/* stack_ids: answers a thread that asks for the number of its stack (see channel/stack_id.h). */
#pragma once

#include "record/collect/samples/sample_ring.h"
#include "record/target/thread.h"

struct thread_stack {
    pid_t tid;
    uint32_t node;
};

/* For the sample that the thread's ring has just given. */
void stack_ids_answer(struct traced_thread *thread, struct sample_ring *ring,
                      const struct sample *sample);
/* A number that was never given out has no thread, and a cut stack. */
struct thread_stack stack_ids_lookup(struct recording *recording, uint32_t number);
