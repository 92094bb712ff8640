/* futex_use: tells what glibc is using a futex for, from the function that the program has called.
 *
 * The futex's value would say it too, but those values are glibc's own and change: in 2.43, a join
 * waits for the value that means a contended mutex elsewhere. */
#pragma once

#include <glib.h>

enum futex_use {
    FUTEX_USE_UNKNOWN,
    FUTEX_USE_JOIN,
    FUTEX_USE_MUTEX,
    FUTEX_USE_RWLOCK,
    FUTEX_USE_SEMAPHORE,
    FUTEX_USE_CONDITION,
    FUTEX_USE_BARRIER,
};

/* `frames` has the unwind_frames of a thread that is blocked on a futex, and may be NULL. The
 * caller holds the session's lock. */
enum futex_use futex_use_find(const GArray *frames);
