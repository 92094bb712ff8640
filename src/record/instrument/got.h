/* got: a library's calls to its own functions are led straight to their counters, past its GOT.
 * That must not hide them from a program that intercepts calls by rewriting the GOT. */
#pragma once

#include "record/target/address_space.h"

/* Whether any of these modules, other than the system's, has the means to rewrite a GOT. */
bool got_may_be_rewritten(const GArray *regions);
/* Sets the bounds of the module's GOT in its process, or leaves them 0 if it has none. */
void got_find(const struct region *mapping, uint64_t *start, uint64_t *end);
