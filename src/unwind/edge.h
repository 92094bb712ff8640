/* edge: rules for the edges of a function, its prologue and epilogue, where some compilers' unwind
 * tables are wrong. Each processor implements this. */
#pragma once

#include "unwind/outline.h"
#include "unwind/rule.h"

/* Returns a better rule than `table_rule` for a thread that is about to run the instruction at
 * `addr` in `binary`, or NULL if there is none. `table_rule` is NULL if no table covers `addr`. The
 * caller frees the result. */
struct rule *edge_rule(struct binary *binary, uint64_t addr, const struct rule *table_rule);
