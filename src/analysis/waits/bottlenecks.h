/* bottlenecks: what the run's wall time was spent on, by the threads that it depended on. Idle
 * waits (see idleness.h) are never a limit, and beside a thread that computes all the while, nor is
 * any wait but for a lock that it holds, or for the GPU. Time in MPI is neither computing nor a
 * wait of another kind. */
#pragma once

#include "analysis/waits/lock_holders.h"

#define LIMIT_MPI "mpi"

struct limit_row {
    struct location location; /* Of the longest wait. */
    const char *kind;         /* "cpu", LIMIT_MPI, or the kind of wait. */
    double share;             /* Of the run's wall time that it covers: see crowd.h. */
    int32_t threads;
    double own_share; /* Of those threads' lives. */
    double seconds;   /* In all of them. */
    bool is_utmost;   /* The share holds only if they took turns, as a pool with one job does. */

    int32_t thread;        /* For the CPU, if this one thread stands for it; else none. */
    double runnable_share; /* The part of that time in which they had no core. */

    struct wait_row wait; /* The longest, with its share of this limit. */
    struct hold_row hold; /* Likewise, for a lock. Its state is NULL if there is none. */
};

GArray *limit_rows(const struct scope *scope); /* Of limit_row, the largest first. */
