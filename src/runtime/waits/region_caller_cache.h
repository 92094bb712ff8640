/* region_caller_cache: the stacks from which one thread has started parallel regions (see
 * region_callers.h). */
#pragma once

#include "channel/stack_id.h"

enum { MAX_REGION_CALLERS = 1024, MAX_CALLER_RETURNS = 32 << 10, REGION_CALLER_CHAINS = 256 };

struct region_caller {
    uint64_t frame;
    uint32_t id;
    uint32_t outer_id; /* The caller of the region that the thread was already in, or 0. */
    uint32_t first_return, return_count;
    uint16_t next; /* The index plus one of the next in its chain, or 0. */
};

/* One thread's cache, which is emptied at the next lookup if its count is 0. */
struct region_callers {
    uint32_t module_map, count, return_count;
    uint16_t chains[REGION_CALLER_CHAINS];
    struct region_caller callers[MAX_REGION_CALLERS];
    struct return_slot returns[MAX_CALLER_RETURNS];
};
