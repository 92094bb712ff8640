/* got: finds a module's global offset table (GOT), and judges whether the program may rewrite it.
 *
 * A library's calls to its own functions are patched to go straight to their counters, bypassing
 * its GOT. That is only safe if the program does not intercept calls by rewriting the GOT. */
#pragma once

#include "record/target/address_space.h"

/* Returns whether any module in `regions`, other than the system's libraries, imports a function
 * that rewriting a GOT would need. */
bool got_may_be_rewritten(const GArray *regions);
/* Sets *start and *end, which must be 0, to the bounds of the module's GOT in its process. They
 * stay 0 if it has none. */
void got_find(const struct region *mapping, uint64_t *start, uint64_t *end);
