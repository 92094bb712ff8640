/* region_callers: finds the id of the stack from which a thread starts a parallel region (see
 * channel/stack_id.h). It asks the recorder once for each stack, and from then on only compares
 * return addresses. Unlike the GPU tracer's cache, it cannot allocate memory. */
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

struct thread_state;

/* `frame` is an address in the calling hook's stack frame. Returns STACK_ID_UNKNOWN if the cache is
 * full, or the recorder has not answered. */
uint32_t region_callers_current(struct thread_state *thread, uint64_t frame);
