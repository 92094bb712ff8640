/* wall_coverage: how much of the wall clock some threads' time covers. Without a timeline that is
 * an estimate: their mean share of it, for as long as they lived. */
#pragma once

#include "analysis/scope.h"

/* All zeros is nobody. Its sums are for the mean run. */
struct wall_coverage {
    double threads, seconds, lives_s;
    double first_s, last_s;
    double longest_s; /* Of one thread, */
    int32_t longest;  /* which is this. */
};

/* Adds a thread once, with its own seconds, unless the scope leaves it out. */
void wall_coverage_add(struct wall_coverage *crowd, const struct scope *scope, int32_t thread,
                       double seconds);
double wall_coverage_reach_s(const struct wall_coverage *crowd);
double
wall_coverage_utmost_s(const struct wall_coverage *crowd); /* If no two had been at it at once. */
