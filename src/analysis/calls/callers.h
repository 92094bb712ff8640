/* callers: splits each function's time and calls by caller. The time comes from the stacks that
 * show the call, and the calls are counted. Unlike in gprof, neither is estimated from the
 * other. */
#pragma once

#include "analysis/aggregate.h"

struct caller_row {
    struct location location;
    /* Has no function at the root of a stack, or if the caller is unknown. */
    struct location caller;
    struct aggregate aggregate;
    double calls;   /* NAN if unknown. */
    bool recursive; /* The call enters a function that is already on the stack. */
    bool tail_call; /* Stacks show this caller, but all the counted calls came from others. */
};

/* Returns an array of struct caller_row, for every pair with time or calls. Callees are ordered by
 * self time, and each one's callers by total, largest first. */
GArray *caller_rows(const struct scope *scope);
