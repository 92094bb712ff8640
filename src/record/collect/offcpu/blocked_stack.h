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
    struct index stops;
    GArray *waitings;
};

void wait_memory_clear(struct wait_memory *memory);

struct blocked_thread {
    struct task *task;
    const struct accounts *accounts; /* As read just before the stop. */
    const struct stop *stop;
    struct wait_memory *memory;
};

struct waiting blocked_locate(const struct blocked_thread *thread, struct space *space,
                              struct calltree *tree);
