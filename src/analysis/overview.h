/* overview: the totals of a profile's runs, and the figures that show how reliable they are. */
#pragma once

#include "analysis/scope.h"

/* Returns one run that summarises all of them. Times and faults are means over the runs that give
 * times, and lost samples and cut stacks are sums over those. The peak is the largest of theirs or,
 * if none of them has one, of any run. count_cost_s is 0 unless those times include counting, and
 * clock_cost_s comes from the runs that give counts. The other members are the last run's. */
struct run overview_of(const struct profile *profile);
/* Returns how many runs give times. */
int32_t overview_timed_runs(const struct profile *profile);

/* The figures that say how far a profile can be trusted. */
struct health {
    int64_t samples; /* The number of CPU samples. */
    double cpu_s, runnable_s, blocked_s;
    double unsampled_s;        /* The part of cpu_s that no sample saw. */
    double tare_s;             /* The part of cpu_s in tare's own runtime. */
    double cut_blocked_s;      /* The part of blocked_s whose stacks do not reach the root. */
    int32_t uncounted_threads; /* Threads whose calls are missing from the counts. */
    int32_t counted_threads;   /* Threads whose calls were counted. */
};

/* Adds up those figures over the scope's threads. */
struct health overview_health(const struct scope *scope);
