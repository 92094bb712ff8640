/* expression: DWARF expressions, as far as unwind rules use them. */
#pragma once

#include "unwind/state.h"

#include <elfutils/libdw.h>

struct expression {
    size_t count;
    Dwarf_Op ops[];
};

struct expression *expression_new(const Dwarf_Op *ops, size_t count); /* Free it with g_free. */
/* False if it needs something unknown, or makes no sense. */
bool expression_evaluate(const struct expression *expression, const struct state *state,
                         uint64_t cfa, uint64_t *result);
