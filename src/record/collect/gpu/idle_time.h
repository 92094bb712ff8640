/* idle_time: divides the gaps in one device's work among the host's stacks that caused them.
 *
 * A gap lies between two busy intervals, and belongs to the launch whose work ended it:
 *
 *     device   #### work ####|                             |#### work ####
 *     host                   |--- delay ---|launch|
 *                                          |--- latency ---|
 *
 * Until the launch, the device waited for whatever the launching thread was doing. That is the
 * delay. The rest is the launch's latency, which is all of the gap if the launch came before it.
 * Both are known exactly.
 *
 * A thread's delays are then divided among stacks. A delay often begins with the thread still in
 * the call that waited for the device, and the tracer has timed that call. The rest is divided by
 * the thread's slices that lie inside the delays. Most short delays have no slice, but a slice is
 * as likely to fall there as anywhere else, so the sum over many delays is right. Time that the
 * slices cannot explain is [unsampled]. */
#pragma once

#include "profile/profile.h"
#include "record/collect/gpu/interval_union.h"
#include "record/collect/gpu/slice_history.h"

/* What the threads of a process did when. */
struct host_history {
    struct slice_history waits;   /* Their calls that waited for a device. */
    struct slice_history samples; /* The slices of the rest of their time. */
};

/* The gaps next to all the work that has one number (see struct interval). */
struct idle_around {
    int64_t latency_ns;     /* In the gaps that it ended. */
    int64_t delay_after_ns; /* In the gaps that began when it ended. */
    /* How often its latency was longer than the time for which the device then stayed busy. */
    int64_t slow_launches;
};

/* All zeros has no idle time. */
struct idle_time {
    int64_t total_ns;
    GHashTable *delays; /* By the launching thread's tid. */
    GHashTable *around; /* Of struct idle_around, by the number of the work. */
};

/* Adds the gaps between `count` intervals, which are in order. launchers[] has the tid of the
 * thread that launched the work of each number, or 0 if that is unknown. */
void idle_time_add_gaps(struct idle_time *idle, const struct interval *intervals, guint count,
                        const pid_t *launchers, const struct host_history *history);
struct idle_around idle_time_around(const struct idle_time *idle, uint32_t work);
/* Appends costs that add up to the delays of the thread `tid`. They have the thread and measure of
 * `unsampled`, which is itself the cost for the time that has no stack. */
void idle_time_flush_delays(const struct idle_time *idle, pid_t tid, struct cost unsampled,
                            GArray *costs);
void idle_time_clear(struct idle_time *idle);
