/* syscall_counts: counts each system call that libc makes, in the calling thread's tree (see
 * channel/syscall_tree.h). patch/intercept.h has the patches that call it. Only x86-64 has them. */
#pragma once

#include "runtime/thread.h"

/* Gives the calling thread an empty tree, in the slot that it has just claimed. */
void syscall_counts_begin_thread(struct thread_state *thread);
/* Call this in a forked child, just after it has unmapped its parent's slots. */
void syscall_counts_leave_parent(void);
/* Tells the recorder that this process's counts may be incomplete. */
void syscall_counts_report_missed(void);

/* Counts a call that has returned `result`. The other arguments are the registers at its site. It
 * changes neither errno nor any vector register, and may interrupt itself. */
void syscall_counts_add(uint32_t number, long result, uint64_t pc, uint64_t sp, uint64_t bp);
