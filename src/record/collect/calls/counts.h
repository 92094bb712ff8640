/* counts: what one thread has counted, from shared memory to the ledger. */
#pragma once

#include "record/target/process.h"

void counts_reset(const struct traced_process *process, struct traced_thread *thread);
/* Appends the counts, arcs and timings of the ledger's next thread. Returns whether they are known.
 */
bool counts_flush(struct traced_process *process, const struct traced_thread *thread,
                  struct raw_profile *raw);
