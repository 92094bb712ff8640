/* arcs: who has called each function, for calls that reach it by its entry rather than by a
 * redirected call. Each thread keeps this table after its counters.
 *
 * An entry trace runs, with its counter's offset as N:
 *
 *     push $N
 *     call *arcs_count
 *     lea  8(%rsp), %rsp */
#pragma once

#include <stdint.h>

enum { MAX_ARC_RECORDS = 1 << 16, ARC_CELLS = 2 * MAX_ARC_RECORDS };

struct arc_record {
    uint64_t return_addr, calls;
    uint32_t counter;
    uint32_t module_map; /* In which the address has its meaning. */
};

struct arc_table {
    uint32_t count;
    struct arc_record records[MAX_ARC_RECORDS];
    uint32_t cells[ARC_CELLS]; /* A hash table of record numbers, from 1. */
};
