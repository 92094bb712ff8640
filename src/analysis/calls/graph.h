/* graph: the call graph, as a block for each function: its callers, itself and its callees. An arc
 * has the figures of its row in callers.h, in both the blocks that it belongs to. */
#pragma once

#include "analysis/aggregate.h"

enum graph_relation { GRAPH_CALLER, GRAPH_FUNCTION, GRAPH_CALLEE };

struct graph_row {
    struct location location; /* Without a function for an unknown caller, and for `others`. */
    struct location block;
    enum graph_relation relation;
    int32_t others;             /* If not 0, the row is the sum of so many light arcs. */
    struct aggregate aggregate; /* Its share is that of its total. */
    double calls;
    bool recursive, tail_call;
};

/* Of graph_row: the functions alone, by total. */
GArray *graph_functions(const struct scope *scope);
/* Of graph_row: the blocks of some of those, in their order. Arcs come heaviest first, and a side
 * of a block has no more rows than max_side, unless that is 0. */
GArray *graph_blocks(const struct scope *scope, const GArray *functions, unsigned max_side);
