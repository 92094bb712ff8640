/* expression: evaluates the subset of DWARF expressions that unwind rules use. */
#pragma once

#include "unwind/state.h"

#include <elfutils/libdw.h>

struct expression {
    size_t count;
    Dwarf_Op ops[];
};

/* Returns a copy of the `count` operations at `ops`. Free it with g_free. */
struct expression *expression_new(const Dwarf_Op *ops, size_t count);
/* Evaluates `expression` for the frame `state`, whose canonical frame address is `cfa`, and sets
 * `result`. Returns false if it needs an unknown register or unreadable memory, or is malformed or
 * unsupported. */
bool expression_evaluate(const struct expression *expression, const struct state *state,
                         uint64_t cfa, uint64_t *result);
