/* blocked_stack: finds where a thread is waiting, from outside and without disturbing it. */
#pragma once

#include "record/collect/recording.h"
#include "record/target/address_space.h"
#include "record/target/procfs.h"

/* Where a thread is waiting, as a node of the call tree, and for what, as a row of the wait
 * table. */
struct waiting {
    uint32_t node; /* NO_NODE if the thread is not waiting. */
    int32_t wait;
};

/* The stacks of one thread's earlier waits. All zeros is an empty cache. */
struct wait_cache {
    struct interner keys;
    GArray *waitings;
};

void wait_cache_clear(struct wait_cache *cache);

struct blocked_thread {
    struct task *task;
    const struct schedstat *schedstat; /* This was read just before `syscall`. */
    const struct syscall_state *syscall;
    struct wait_cache *cache;
    struct region_context region; /* The OpenMP region that it is in, or all zeros. */
};

/* Unwinds the thread's stack, adds it to the call tree, and classifies the wait (see wait_type.h).
 * If the thread wakes meanwhile, the stack is that of an earlier wait like this one, or else it is
 * cut. It is [unsampled] if tare may not read the thread's registers. */
struct waiting blocked_stack_find(const struct blocked_thread *thread, struct address_space *space,
                                  struct recording *recording);
