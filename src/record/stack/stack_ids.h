/* stack_ids: gives a number to a thread's current stack when the thread asks for one. The GPU
 * tracer uses these to say where work was launched (see channel/stack_id.h). */
#pragma once

#include "record/collect/samples/sample_ring.h"
#include "record/target/thread.h"

struct thread_stack {
    pid_t tid;
    uint32_t node;
};

/* Unwinds `sample`, a request that `ring` has just returned, and writes the reply to the thread's
 * page. */
void stack_ids_answer(struct traced_thread *thread, struct sample_ring *ring,
                      const struct sample *sample);
/* Returns the thread and the stack that a number stands for. For a number that was never given out,
 * the tid is 0 and the stack is cut. */
struct thread_stack stack_ids_lookup(struct recording *recording, uint32_t number);
