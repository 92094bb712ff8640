/* counts: a process's counters, from their allotment to the ledger. */
#pragma once

#include "record/subject.h"

/* The first of the image's counters, which it keeps if it is loaded again. Fails if none are left.
 */
bool counts_allot(struct subject *subject, struct image *image, uint32_t *first);
void counts_inherit(struct subject *child, const struct subject *parent);
void counts_restart(const struct subject *subject, struct watch *watch);
/* Appends the counts of the ledger's next thread. Returns whether they are known. */
bool counts_settle(struct subject *subject, const struct watch *watch, struct ledger *ledger);
