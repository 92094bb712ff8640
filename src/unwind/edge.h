/* edge: the prologues and epilogues that a processor's unwind tables are known to leave out. */
#pragma once

#include "unwind/rules.h"

/* For a thread that is about to run the instruction at addr. The tables' rule may be NULL.
 * Returns a better one, or NULL. */
struct rule *edge_rule(struct unwind_rules *rules, uint64_t addr, const struct rule *of_tables);
