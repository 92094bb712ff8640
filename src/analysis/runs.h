/* runs: each execution of the command, and how their wall times vary. */
#pragma once

#include "analysis/scope.h"

struct run_row {
    int32_t number;
    struct run run;
};

GArray *run_rows(const struct scope *scope); /* Of run_row: all of them, in order. */

/* Over the runs that give times; NAN without any. */
struct run_walls {
    double min_s, max_s;
    double stddev_s; /* An estimate for further runs, so it is unknown from only one. */
};

struct run_walls runs_walls(const struct profile *profile);
/* The run that was made only for its counts; NULL if those that give times were counted too. */
const struct run *runs_counted_apart(const struct profile *profile);
