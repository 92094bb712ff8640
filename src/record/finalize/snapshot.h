/* snapshot: a recording's figures at one moment, and the profile that they make. */
#pragma once

#include "record/finalize/symbolizer.h"
#include "record/session.h"

struct snapshot {
    struct run run; /* Its strings are the caller's. */
    struct raw_profile raw;
    GArray *processes, *waits;
    struct profile *registry; /* It becomes the profile. */
    uint64_t *nodes;          /* The call tree's keys. */
    uint32_t node_count;
    int64_t own_cpu_before_ns; /* The CPU time of the tare process as the recording began. */
};

/* Under the recording's lock. It adds to the run what the recording knows. */
struct snapshot snapshot_take(struct session *session, struct run run);
/* Outside the lock, with names copied since the statement was taken. It uses the statement up. */
struct profile *snapshot_finish(struct snapshot *snapshot, struct symbolizer *symbolizer);
