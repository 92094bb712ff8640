/* flat: each function's time and calls. */
#pragma once

#include "analysis/aggregate.h"
#include "analysis/share_interval.h"
#include "analysis/stats/spread.h"

struct flat_row {
    struct location location;
    struct aggregate aggregate;
    struct share_interval share_interval;
    double runnable, blocked;             /* With the function anywhere on the stack. */
    double calls;                         /* NAN if unknown. A mean need not be whole. */
    double child_calls;                   /* Its own calls of counted functions, likewise. */
    double self_per_call, total_per_call; /* NAN without calls, or without time to divide. */
    struct spread per_call;               /* If its calls were timed. */
    bool inflated;                        /* Measuring its calls is much of its self time. */
};

/* Of flat_row: every function that was on a stack or was called, by self time. */
GArray *flat_rows(const struct scope *scope);

/* The program's own function on whose behalf a system function spent most of its self time, with
 * the fraction of that time; PROFILE_NONE if there is none. */
int32_t flat_main_user(const struct scope *scope, const struct flat_row *row, double *fraction);
