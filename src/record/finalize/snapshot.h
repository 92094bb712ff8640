/* snapshot: a recording's figures at one moment, and the profile that they make. */
#pragma once

#include "record/finalize/symbolizer.h"
#include "record/session.h"

struct statement {
    struct run run; /* Its strings are the caller's. */
    struct ledger ledger;
    GArray *processes, *causes;
    struct profile *glossary; /* It becomes the profile. */
    uint64_t *nodes;          /* The call tree's keys. */
    uint32_t node_count;
    int64_t own_cpu_before_ns; /* The CPU time of the tare process as the recording began. */
};

/* Under the recording's lock. It adds to the run what the recording knows. */
struct statement statement_take(struct recording *recording, struct run run);
/* Outside the lock, with names copied since the statement was taken. It uses the statement up. */
struct profile *statement_finish(struct statement *statement, struct names *names);
