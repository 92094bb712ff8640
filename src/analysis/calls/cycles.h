/* cycles: the groups of two or more functions that call each other, directly or not. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct edge {
    int32_t caller, callee;
};

/* Returns the number of each function's cycle, from 1, or 0 if it is in none. `edges` is an array
 * of struct edge. It takes linear time and does not recurse. The caller frees the array. */
int32_t *cycles_find(const GArray *edges, guint function_count, int32_t *cycle_count);
