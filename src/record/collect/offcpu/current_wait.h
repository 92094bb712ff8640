/* current_wait: finds where a thread is waiting and for what, from outside and without disturbing
 * it. */
#pragma once

#include "record/collect/offcpu/offcpu_state.h"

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
