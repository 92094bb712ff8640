/* counters: which function each of a process's counters belongs to. */
#pragma once

#include "record/subject.h"

/* The first of the image's counters, which it keeps if it is loaded again. Fails if none are left.
 */
bool counters_allot(struct subject *subject, struct image *image, uint32_t *first);
void counters_inherit(struct subject *child, const struct subject *parent);
/* The site of the function whose entry has this counter. Fails for any other number. */
bool counters_site_of(const struct subject *subject, uint64_t counter, uint32_t *site);
