/* stack_ids: gives a number to a thread's current stack when the thread asks for one. The GPU
 * tracer uses these to say where work was launched (see channel/stack_id.h). */
#pragma once

#include "record/collect/samples/sample_ring.h"
#include "record/target/thread.h"

/* Unwinds `sample`, a request that `ring` has just returned, and writes the reply to the thread's
 * page. */
void stack_ids_answer(struct traced_thread *thread, struct sample_ring *ring,
                      const struct sample *sample);
