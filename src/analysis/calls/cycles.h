/* cycles: the groups of two or more functions that call each other, directly or not. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct edge {
    int32_t caller, callee;
};

/* Each function's cycle, from 1, or 0 if it is in none. The caller frees the array. It takes linear
 * time and no recursion. */
int32_t *cycles_find(const GArray *edges, guint function_count, int32_t *cycle_count);
