/* counter_slots: which function each of a process's counters belongs to. */
#pragma once

#include "record/target/process.h"

/* Gives the image a block of counters, which it keeps if it is loaded again, and sets *number to
 * the block's place in counter_blocks. Fails if none are left. */
bool counters_allot(struct subject *subject, struct image *image, uint32_t *number);
void counters_inherit(struct subject *child, const struct subject *parent);
/* The site of the function whose entry has this counter. Fails for any other number. */
bool counters_site_of(const struct subject *subject, uint64_t counter, uint32_t *site);
