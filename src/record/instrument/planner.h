/* planner: makes the plans for counting on threads of its own, so that a process need not wait for
 * the end. A plan that nobody waits for is still finished, and goes to the cache for the next run.
 */
#pragma once

#include "patch/counting.h"

struct planning;

/* Takes over the binary, and copies the options, except for what their context points to.
 * Unless in_background is true, the plan is ready when this returns. */
struct planning *planner_start(struct binary *binary, const struct counting_options *options,
                               bool in_background);
bool planner_will_save(const struct planning *planning); /* Whether it will go to the cache. */
/* Waits until the plan is ready, or until a moment on CLOCK_MONOTONIC. Returns whether it is. */
bool planner_await(struct planning *planning, int64_t deadline_ns);
/* For a planning that is ready. Returns the plan, which the caller then owns, or else NULL and an
 * interned clause in *failure. */
struct plan *planner_take(struct planning *planning, const char **failure);
void planner_release(struct planning *planning); /* Accepts NULL, and does not wait. */

/* Waits for every plan that has been started, unless a signal asks tare to end. As it exits, tare
 * waits in the same way for the plans that will go to the cache. */
void planner_finish(void);

/* A line on the terminal that tells the user what tare is busy with. */
struct progress {
    const char *text;
    int64_t start_ns;
    bool is_shown;
};

enum { PROGRESS_PERIOD_NS = 100000000 };

/* Call this every period. It shows nothing at first, nor unless standard error is a terminal. */
void planner_show_progress(struct progress *progress);
void planner_clear_progress(struct progress *progress);
