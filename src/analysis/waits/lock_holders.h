/* lock_holders: waiting time, by the thread that caused it and by what that thread was doing. That
 * thread is the holder of a lock, or the waker that ended any other wait. */
#pragma once

#include "analysis/waits/waits.h"

struct hold_row {
    struct location location;      /* The holder's or waker's function, at its heaviest line. */
    struct location holder, waker; /* That function again, in the one of these that applies. */
    const char *lock;              /* NULL if the lock has no name, or the wait was for no lock. */
    bool is_lock;
    struct wait waited;  /* What the other threads were waiting in. */
    const char *thread;  /* The thread's own name. NULL if it has none, or the names differ. */
    const char *process; /* The name of its process. NULL if the names differ. */
    const char *state;   /* "running" or "blocked". NULL if nobody was seen to hold the lock. */
    struct location top; /* While it was running, the function on top of its stack. */
    struct wait wait;    /* While it was blocked, its own wait. */
    double seconds;      /* How long the other threads waited meanwhile. */
    double share;        /* The fraction of all the rows' time. */
};

/* Both return struct hold_row: those of locks, longest first, and then the others likewise. */
GArray *hold_rows(const struct scope *scope);
GArray *hold_rows_if(const struct scope *scope, struct wait_filter filter);
