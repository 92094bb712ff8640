/* regions: how well each OpenMP parallel region uses its threads.
 *
 * A region's time and the size of its team were measured by a clock. Its work comes from samples:
 * it is the CPU time under the region that is neither spinning nor in the OpenMP library. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"

struct region_row {
    struct location location;
    double calls, wall_s;
    double threads; /* The mean size of its team, weighted by time. */
    double work_s;
    double runnable_s; /* The time for which its threads were queued for a core. */
    /* The next three are NAN if the region is too short for samples to tell. */
    double efficiency; /* The work, as a fraction of the wall time of the whole team. */
    double lost_s;     /* The wall time that an efficiency of 1 would save. */
    double imbalance;  /* The work of the busiest thread, divided by the mean of the team. */
};

/* Returns an array of struct region_row, the longest first. A region's figures include those of the
 * regions inside it, except for the work of their further threads. */
GArray *region_rows(const struct scope *scope);

/* Returns whether each node is in the OpenMP library, or in a system call that the library makes.
 * The caller frees the array. */
bool *regions_find_library(const struct profile *profile);
