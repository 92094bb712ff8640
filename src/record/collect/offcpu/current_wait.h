/* current_wait: finds where a thread is waiting and for what, from outside and without disturbing
 * it. This header also has the off-CPU collector's state, which only this folder uses. */
#pragma once

#include "record/collect/offcpu/blocked_stack.h"
#include "record/collect/offcpu/offcpu_times.h"
#include "record/target/thread.h"

struct offcpu_state {
    struct offcpu_times times; /* Its wait names the lock's holder, if one was found. */
    int32_t wait;              /* The same wait without a holder. */
    uint64_t owner_addr;       /* Where the lock that it waits for keeps its owner's id, or 0. */
    uint64_t join_addr;        /* The futex of a join whose thread has not been found yet, or 0. */
    uint64_t descriptor_addr;  /* See joined_thread.h. */
    struct wait_cache cache;
    /* The thread's last sample while it held each of its process's contended locks. */
    struct held_sample {
        uint32_t node;
        int64_t time_ns;
    } held[MAX_CONTENDED_LOCKS];
};

static inline struct offcpu_state *offcpu_state_of(const struct traced_thread *thread)
{
    return COLLECTOR_STATE(offcpu, thread);
}

/* Returns the stack and the wait of a blocked thread, whose schedstat was read just before its
 * system call. Sets *owner_addr and *join_addr as in offcpu_state. */
struct waiting current_wait_find(struct traced_thread *thread, const struct schedstat *schedstat,
                                 const struct syscall_state *syscall, uint64_t *owner_addr,
                                 uint64_t *join_addr);
/* If `futex_addr` belongs to another thread, returns the wait for a join of that thread. Otherwise
 * returns PROFILE_NONE. */
int32_t current_wait_for_join(const struct traced_thread *thread, uint64_t futex_addr);
/* Returns where the thread is waiting now. The node is NO_NODE if it is not. This adds to no
 * figure, since the moment is not a random one. */
struct waiting current_wait_peek(struct traced_thread *thread);
