/* stack_id: a thread and a stack, by the number that the recorder gives them.
 *
 * A thread asks by sending a sample. The answer also says where the stack's return addresses lie,
 * so that the thread can know the same stack again without asking or unwinding. */
#pragma once

#include "channel/memory.h"

enum { STACK_ID_UNKNOWN = 0, MAX_RETURN_SLOTS = 1024 };

struct return_slot {
    uint64_t slot, addr;
};

struct stack_id_reply {
    _Atomic uint64_t request_id; /* That this answers. Written last. */
    uint32_t number, return_count;
    struct return_slot returns[MAX_RETURN_SLOTS]; /* Innermost first. */
};

static inline struct stack_id_reply *stack_id_reply_of(struct thread_page *page)
{
    return (void *)((char *)page + MEMORY_PAGE_BYTES / 2);
}
