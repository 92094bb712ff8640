/* count_cost: estimates the time that counting adds to each call. */
#pragma once

#include <glib.h>

/* Returns the mean cost of counting one call, for an array of struct count in which each thread's
 * rows are adjacent. */
double count_cost_mean_s(const GArray *counts);
