/* wakers: remembers who has ended the waits of each thread and stack, and what that thread was
 * doing meanwhile. In the profile it is the wait's holder, as for a lock. */
#pragma once

#include "record/collect/critical/path_tracker.h"
#include "record/collect/recording.h"

/* All zeros is an empty one. */
struct wakers {
    struct interner waitings;   /* Pairs of a node and a row of the wait table. */
    struct interner waits;      /* Pairs of a waiting thread and one of those. */
    struct interner activities; /* Pairs of a waking thread and the caller of its function. */
    struct interner pairs;      /* Pairs of a wait and an activity. */
    GArray *waited_ns;          /* By wait: all of its time, whoever ended it. */
    GArray *shares;             /* By pair. */
};

void wakers_clear(struct wakers *wakers);
/* Notes a wait that polls have seen, and who ended it. The dependency may be NULL. Call it before
 * the tracker is given that dependency. */
void wakers_add(struct wakers *wakers, const struct path_step *wait,
                const struct dependency *dependency, const struct path_tracker *tracker,
                const struct calltree *tree);
/* Divides the blocked costs in `raw` that have no holder among their wakers. rows[] has each of the
 * tracker's threads' row there. */
void wakers_divide_costs(const struct wakers *wakers, const int32_t *rows,
                         struct recording *recording, struct raw_profile *raw);
