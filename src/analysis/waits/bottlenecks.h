/* bottlenecks: what the run's wall time depended on, as a few rows called limits. They come from
 * the critical path where the profile has one, and otherwise from estimated_limits.h. */
#pragma once

#include "analysis/waits/limit_row.h"

#define LIMITS_LEAST_RUN_S 0.05 /* A shorter run has too few samples to have limits. */

/* Returns the limits as struct limit_row.
 *
 * On a critical path there is a row for each activity, largest first, except that the row of a
 * function that dominates the path leads. The row of a contended lock overlaps the others,
 * since the path runs through what its holders did. */
GArray *limit_rows(const struct scope *scope);
