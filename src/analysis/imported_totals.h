/* imported_totals: the totals that a file without stacks gives, since they cannot be worked out. */
#pragma once

#include "analysis/scope.h"

/* Of struct stated: those of the chosen threads and the metric, weighted. */
GArray *stated_rows(const struct scope *scope);

/* Adds to a sum that is unknown until has_begun, and from any unknown part on. */
static inline void stated_add(double *sum, bool has_begun, double part)
{
    *sum = has_begun ? *sum + part : part;
}
