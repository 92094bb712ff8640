/* callers: each function's time and calls, divided by who called it. The time is that of the stacks
 * that show the call, and the calls are counted: neither is worked out from the other. */
#pragma once

#include "analysis/aggregate.h"

struct caller_row {
    struct location location;
    struct location caller; /* Without a function at the root of a stack, or if it is unknown. */
    struct aggregate aggregate;
    double calls;   /* NAN if unknown. */
    bool recursive; /* It enters a function that is already on the stack. */
    bool tail_call; /* Stacks show it, yet all the function's calls came from elsewhere. */
};

/* Of caller_row, for every pair with time or calls: functions by their self time, and the callers
 * of each heaviest first. */
GArray *caller_rows(const struct scope *scope);
