/* count_cost: estimates the time that counting adds to each call. */
#pragma once

#include <glib.h>

/* Returns the mean cost of counting one call, for an array of struct count in which each thread's
 * rows are adjacent. */
double count_cost_mean_s(const GArray *counts);
/* Does the same for an array of struct arc. It leaves out the lookup of an indirect call's caller.
 */
double count_cost_with_arcs_s(const GArray *arcs);
