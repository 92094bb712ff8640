/* openmp: what the runtime tells the recorder about OpenMP's parallel regions.
 *
 * A compiler moves the code of a region into a function of its own, the region's body. The thread
 * that meets the region is its master, and runs the body together with some workers. They are the
 * region's team. */
#pragma once

#include <stdint.h>

/* The innermost region that a thread is in. */
struct region_context {
    /* An address in a stack frame of the runtime's. The frames inside that one belong to the
     * region. It is 0 outside any region, and while the other fields change. */
    uint64_t boundary;
    uint64_t body;   /* The address of the body. */
    uint32_t caller; /* The id of the master's stack where it met the region (see stack_id.h). */
};

/* One thread's sums for one region. The times are those of the calls in which it was master. */
struct region_sums {
    uint64_t body;
    uint32_t module_map; /* The modules that were loaded when it first ran. */
    uint32_t team_size;  /* In the last call. */
    uint64_t calls, starts;
    uint64_t wall_ns;
    uint64_t team_ns;    /* The sum of each call's wall time, multiplied by its team's size. */
    uint64_t started_ns; /* The start of a call that has not ended, on CLOCK_MONOTONIC; or 0. */
};

enum { MAX_REGIONS_PER_THREAD = 400 };
