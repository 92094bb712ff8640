/* lock_holders: the time that threads waited for a mutex, by who held it and what that thread was
 * doing.
 */
#pragma once

#include "analysis/waits/waits.h"

struct hold_row {
    struct location location; /* The holder, if its stack is known; the line is of its heaviest. */
    const char *lock;         /* NULL if it has no name. */
    const char *thread;       /* Its thread's own name, unless several had a part. */
    const char *state;        /* "running" or "blocked"; NULL if nobody was seen to hold it. */
    struct location top;      /* The function that it was running, or none. */
    struct wait wait;         /* What it was blocked in. */
    double seconds;           /* That others waited meanwhile. */
    double share;             /* Of all the rows' time. */
};

GArray *hold_rows(const struct scope *scope); /* Of hold_row, longest first. */
GArray *hold_rows_if(const struct scope *scope, struct wait_filter filter);
