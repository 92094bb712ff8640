/* waits: blocked time by kind of wait, by the function responsible and by what it waited for. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"

#define WAIT_OTHER_OBJECTS "[others]" /* A function's lesser objects share a row. */

struct wait_row {
    struct location location; /* Its line and call are those of the heaviest stack. */
    enum wait_kind kind;
    const char *call, *object;
    double seconds, samples;
    double share;           /* Of all the rows' time. */
    int32_t threads;        /* How many waited there, in the mean run. */
    bool idle;              /* For most of its time: see idleness.h. */
    struct location holder; /* The function that held the lock longest, */
    double holder_share;    /* and for how much of the row's time; NAN without one. */
};

/* Chooses among the costs of blocked time. */
struct wait_filter {
    bool (*wants)(const void *context, const struct cost *cost); /* NULL for all. */
    const void *context;
};

GArray *wait_rows(const struct scope *scope); /* Of wait_row, longest first. */
GArray *wait_rows_if(const struct scope *scope, struct wait_filter filter);

/* What a cost was waiting in, even if that is unknown. */
struct wait wait_of(const struct profile *profile, const struct cost *cost);

/* Returns whether the wait is for a lock that has an owner. For any other wait, the "holder" is the
 * thread that ended it. */
static inline bool wait_is_for_held_lock(const struct wait *wait)
{
    return g_strcmp0(wait->call, "mutex") == 0 || g_strcmp0(wait->call, "rwlock") == 0;
}

static inline bool wait_is_wanted(struct wait_filter filter, const struct spending *spending)
{
    return spending->value > 0 && (!filter.wants || filter.wants(filter.context, spending->cost));
}
