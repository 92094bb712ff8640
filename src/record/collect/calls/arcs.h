/* arcs: the callers of those calls that came by a function's entry (see channel/arcs.h). */
#pragma once

#include "record/target/process.h"

GArray *arcs_read(const struct subject *subject, const struct watch *watch); /* NULL if off. */
/* Appends the arcs of the ledger's next thread. entries has each counter's calls, and what is left
 * in it afterwards came from no known caller. */
void arcs_settle(struct subject *subject, const struct watch *watch, const GArray *records,
                 uint64_t *entries, struct ledger *ledger);
