/* timed: the wall time of single calls, for the functions that --time chose. These come from the
 * runs that give counts. The calls of all runs are pooled, so n is their sum and not a mean. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"
#include "analysis/stats/spread.h"

struct timed_row {
    struct location location;
    struct spread per_call;
    double untimed; /* Calls that were counted but not timed. */
    bool too_short; /* Most of its calls are shorter than the cost of timing one. */
};

/* Returns one spread for each function. The caller frees the array. */
struct spread *timed_spreads(const struct scope *scope);
/* Returns an array of struct timed_row, with the largest sum of self time first. */
GArray *timed_rows(const struct scope *scope);
