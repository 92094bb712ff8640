/* counts: what one thread has counted, from shared memory to the ledger. */
#pragma once

#include "record/target/process.h"

void counts_restart(const struct subject *subject, struct watch *watch);
/* Appends the counts, arcs and timings of the ledger's next thread. Returns whether they are known.
 */
bool counts_settle(struct subject *subject, const struct watch *watch, struct ledger *ledger);
