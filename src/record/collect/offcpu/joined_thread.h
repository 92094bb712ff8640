/* joined_thread: finds the thread that a join is waiting for.
 *
 * A join waits on a word in the other thread's descriptor, which the kernel clears when that thread
 * ends. Which word that is, and what it holds, depends on the version of glibc. But the descriptor
 * also holds the thread's list of robust mutexes, and the kernel tells where that is. */
#pragma once

#include "record/target/thread.h"

/* Returns the tid of the thread whose descriptor holds `futex_addr`, or 0. A thread that has not
 * begun to run cannot be found yet. */
pid_t joined_thread_find(const struct traced_thread *waiter, uint64_t futex_addr);
