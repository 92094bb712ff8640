/* arcs: a thread's table of callers, for --arcs. It counts the calls that arrive at a function's
 * entry, such as those through a pointer. Direct calls are redirected to counters of their own and
 * do not appear here. The table follows the thread's counters in shared memory.
 *
 * The function's entry trampoline runs this code, where N is the offset of its counter:
 *
 *     push $N
 *     call *arcs_count
 *     lea 8(%rsp), %rsp
 */
#pragma once

#include <stdint.h>

enum { MAX_ARC_RECORDS = 1 << 16, ARC_CELLS = 2 * MAX_ARC_RECORDS };

struct arc_record {
    uint64_t return_addr, calls;
    /* The index of the called function's counter. */
    uint32_t counter;
    uint32_t module_map; /* The id of the module map in which return_addr is to be looked up. */
};

struct arc_table {
    uint32_t count;
    struct arc_record records[MAX_ARC_RECORDS];
    /* A hash table of indices into records, plus one. An empty cell is 0. */
    uint32_t cells[ARC_CELLS];
};
