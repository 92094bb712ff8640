/* planner: makes the plans for counting on background threads, so that a process can stop waiting
 * for a slow one. A plan that nobody waits for is still finished, and cached for the next run. */
#pragma once

#include "patch/counting.h"

/* The job of making one plan. */
struct planning;

/* Starts a job, which the caller frees with planner_release(). It takes ownership of the binary,
 * and copies the options except for what their context points to. Unless in_background is true, the
 * plan is ready when this returns. */
struct planning *planner_start(struct binary *binary, const struct counting_options *options,
                               bool in_background);
/* Returns whether the plan will be saved in the cache. */
bool planner_will_save(const struct planning *planning);
/* Waits until the plan is ready, or until deadline_ns on CLOCK_MONOTONIC. Returns whether it is. */
bool planner_await(struct planning *planning, int64_t deadline_ns);
/* Returns the plan of a job that is ready, and the caller then owns it. If planning failed, it
 * returns NULL and sets *failure to an interned clause that says why. */
struct plan *planner_take(struct planning *planning, const char **failure);
void planner_release(struct planning *planning); /* Accepts NULL, and does not wait. */

/* Waits for every job that has been started, unless a signal asks tare to end. At exit, tare waits
 * in the same way for the plans that will be cached. */
void planner_finish(void);

/* A line on the terminal that tells the user what tare is busy with. */
struct progress {
    const char *text;
    int64_t start_ns;
    bool is_shown;
};

enum { PROGRESS_PERIOD_NS = 100000000 };

/* Call this every PROGRESS_PERIOD_NS. It shows nothing for the first half second, or unless tare is
 * in the foreground of a terminal. */
void planner_show_progress(struct progress *progress);
void planner_clear_progress(struct progress *progress);
