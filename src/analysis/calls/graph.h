/* graph: the call graph in gprof's layout. Each function has a block of rows: its callers, itself
 * and its callees. An arc appears in two blocks, with the figures from callers.h in both. */
#pragma once

#include "analysis/aggregate.h"

/* How a row of the graph relates to the function whose block it is in. */
enum graph_relation { GRAPH_CALLER, GRAPH_FUNCTION, GRAPH_CALLEE };

struct graph_row {
    struct location location; /* Has no function for an unknown caller, or if `others` is set. */
    struct location block;    /* The function whose block the row is in. */
    enum graph_relation relation;
    int32_t others;             /* If not 0, the row is the sum of this many small arcs. */
    struct aggregate aggregate; /* Here `share` is based on the total, not on self. */
    double calls;
    bool recursive, tail_call;
};

/* Returns an array of struct graph_row with one row for each function, the largest total first. */
GArray *graph_functions(const struct scope *scope);
/* Returns an array of struct graph_row with the blocks of `functions`, which are rows from
 * graph_functions. The largest arcs come first. Unless `max_side` is 0, a block has at most that
 * many rows of callers, and of callees. */
GArray *graph_blocks(const struct scope *scope, const GArray *functions, unsigned max_side);
