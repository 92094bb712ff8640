/* timed: the wall time of single calls, for the functions that --time chose. Like counts, these
 * come from the runs that give counts; unlike them they are pooled, never divided to make a mean.
 */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"
#include "analysis/stats/spread.h"

struct timed_row {
    struct location location;
    struct spread per_call;
    double untimed; /* Calls that were counted, and are not among the n. */
    bool too_short; /* Most of its calls take less than timing one does. */
};

struct spread *timed_spreads(const struct scope *scope); /* For each function; the caller frees. */
GArray *timed_rows(const struct scope *scope); /* Of timed_row, by the sum of self time. */
