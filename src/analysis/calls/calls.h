/* calls: the exact counts of the chosen threads. NAN is unknown, and a mean need not be whole. */
#pragma once

#include "analysis/scope.h"

/* What a sum over the chosen threads is divided by to give their mean; NAN if none was counted.
 * Dividing last keeps whole means whole. */
double calls_divisor(const struct scope *scope);
/* Whether callers were counted too, in every run that gives the chosen threads' counts. */
bool calls_have_arcs(const struct scope *scope);

/* Both have a number for each function, and the caller frees them. */
double *calls_received(const struct scope *scope);
double *calls_made(const struct scope *scope, const double *received); /* Of counted functions. */
