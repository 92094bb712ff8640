/* overview: the run as a whole, and how far to trust its figures. */
#pragma once

#include "analysis/scope.h"

/* The runs as one. Times are means over the runs that give times, and lost samples and cut stacks
 * are their sums. The peak is their largest, or if none knows it, that of any run. count_cost_s is
 * 0 unless counting is part of those times, and clock_cost_s is from the runs that give counts. The
 * rest is the last run's. */
struct run overview_of(const struct profile *profile);
int32_t overview_timed_runs(const struct profile *profile);

struct health {
    int64_t samples; /* On CPU. */
    double cpu_s, runnable_s, blocked_s;
    double unsampled_s;        /* The part of cpu_s that no sample saw, */
    double tare_s;             /* and the part in tare's own runtime. */
    double cut_blocked_s;      /* The part of blocked_s whose stacks do not reach the root. */
    int32_t uncounted_threads; /* Those whose calls are missing from the counts, */
    int32_t counted_threads;   /* and the others. */
};

struct health overview_health(const struct scope *scope);
