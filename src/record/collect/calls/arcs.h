/* arcs: the callers of those calls that came by a function's entry (see channel/arcs.h). */
#pragma once

#include "record/target/process.h"

GArray *arcs_read(const struct traced_process *process,
                  const struct traced_thread *thread); /* NULL if off. */
/* Appends the arcs of the ledger's next thread. entries has each counter's calls, and what is left
 * in it afterwards came from no known caller. */
void arcs_flush(struct traced_process *process, const GArray *records, const GArray *before,
                uint64_t *entries, struct raw_profile *raw);
