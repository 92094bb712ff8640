/* runs: each execution of the command, and how their wall times vary. */
#pragma once

#include "analysis/scope.h"

struct run_row {
    int32_t number;
    struct run run;
    /* Its amount in the scope's metric, over the ranks that recorded it. NAN if there are none. */
    double self;
};

/* Returns an array of struct run_row for all runs, in order. The caller frees it. */
GArray *run_rows(const struct scope *scope);

/* The wall times of the runs that give times, or NAN if there are none. */
struct run_walls {
    double min_s, max_s;
    double stddev_s; /* The sample standard deviation, which is NAN for a single run. */
};

struct run_walls runs_walls(const struct profile *profile);
/* Returns the run that was made only to count calls, or NULL if there is none or a timed run was
 * counted too. */
const struct run *runs_counted_apart(const struct profile *profile);
