/* limit_row: one thing that a run's wall time depended on, whether measured or estimated. */
#pragma once

#include "analysis/waits/critical_path.h"
#include "analysis/waits/lock_holders.h"

#define LIMIT_MPI "mpi"

struct limit_row {
    /* The function with the most time in this limit. For a lock on a critical path, that is its
     * holder, and `wait` has the function that waited. */
    struct location location;
    /* MEASURE_CPU, MEASURE_RUNNABLE, WAIT_CALL_SPINNING, LIMIT_MPI, or the kind of a wait. */
    const char *kind;
    double share;           /* The fraction of the run's wall time that the limit covers. */
    double function_share;  /* That fraction for `location`'s function. NAN in an estimate. */
    enum activity activity; /* What that function was doing. ACTIVITY_UNKNOWN in an estimate. */
    int32_t threads;
    double seconds;       /* Summed over those threads. */
    struct wait_row wait; /* The longest wait, with its share of this limit. */
    struct hold_row hold; /* The lock's main holder. Its state is NULL if there is none. */

    /* The rest is set only in an estimate. */
    double own_share;      /* The fraction of the threads' lives. */
    bool is_upper_bound;   /* `share` assumes that the threads never overlapped. */
    int32_t thread;        /* For CPU time, the one thread that stands out, or PROFILE_NONE. */
    double runnable_share; /* For CPU time, the part of it in which the threads had no core. */
};

/* Returns a row that has only its kind. */
struct limit_row limit_row_of_kind(const char *kind);
