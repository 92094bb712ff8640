/* blocked_stack: finds where a thread is waiting, from outside and without disturbing it. */
#pragma once

#include "record/stack/calltree.h"
#include "record/target/address_space.h"
#include "record/target/procfs.h"

struct waiting {
    uint32_t node; /* NO_NODE if the thread is not waiting. */
    int32_t wait;
};

/* What one thread's earlier waits looked like. All zeros to begin with. */
struct wait_memory {
    struct interner stops;
    GArray *waitings;
};

void wait_memory_clear(struct wait_memory *memory);

struct blocked_thread {
    struct task *task;
    const struct schedstat *schedstat; /* As read just before the stop. */
    const struct syscall_state *syscall;
    struct wait_memory *memory;
};

struct waiting blocked_stack_find(const struct blocked_thread *thread, struct address_space *space,
                                  struct calltree *tree);
