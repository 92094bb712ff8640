/* stack_id: a thread and a stack, by the number that the recorder gives them.
 *
 * A thread asks by sending a sample. The answer also says where the stack's return addresses lie,
 * so that the thread can know the same stack again without asking or unwinding. */
#pragma once

#include "channel/memory.h"

enum { PLACE_UNKNOWN = 0, PLACE_MAX_RETURNS = 1024 };

struct place_return {
    uint64_t slot, addr;
};

struct place {
    _Atomic uint64_t question; /* That this answers. Written last. */
    uint32_t number, return_count;
    struct place_return returns[PLACE_MAX_RETURNS]; /* Innermost first. */
};

static inline struct place *place_of(struct thread_page *page)
{
    return (void *)((char *)page + MEMORY_PAGE_BYTES / 2);
}
