/* path_tracker: follows the critical path of a run while the run goes on. It reads neither a clock
 * nor shared memory: the caller passes in what has happened, in the order of time.
 *
 * The critical path is the chain of work and waiting that the end of the run depended on. The end
 * is not known yet, so each thread carries the path that leads to it. What a thread does, and its
 * waits for anything outside the recording, are added to its own path. When another thread ends its
 * wait, it takes over the waker's path. (This is Hollingsworth's online method, of 1996.)
 *
 * Taken literally, that is too brittle. One wait of a microsecond, for a lock that a background
 * thread holds, would put that thread's whole past on the path, although making it faster could
 * save only the microsecond. So a thread may instead only borrow the waker's path for the length of
 * the wait, and keep its own past. It does that for every lock, and for other wakeups as long as
 * its waits have been a negligible part of its time. That includes the brief join of a thread that
 * has just been told to stop.
 *
 * Where the waker is unknown, as for a loop that spins on a flag, it is guessed among the threads
 * that made progress during the wait. That part of the path is marked. */
#pragma once

#include "channel/wakeups.h"
#include "record/collect/critical/path_store.h"
#include "record/collect/offcpu/wait_type.h"

enum { NO_THREAD = UINT32_MAX };

struct path_thread {
    uint32_t process;
    path_id path;
    int64_t elapsed_until_ns; /* The path has elapsed steps up to here. */
    int64_t created_ns;       /* When it first took over another's path, or 0. */
    int64_t switched_ns;      /* When its last wait for another thread ended. */
    /* When it last took over another's whole path, and how long it has waited since. */
    int64_t inherited_ns, waited_ns;
    int64_t spinning_since_ns;  /* 0 unless its last samples were spinning for an unknown waker. */
    struct path_step last_work; /* The last step in which it made progress. */
    int64_t end_ns;             /* When it ended, or 0. The caller sets this. */
};

/* The threads of one process, or of all, that have made progress most recently. */
struct recent_threads {
    uint32_t count, threads[4];
};

struct path_tracker {
    struct path_store store;
    GArray *threads; /* Of struct path_thread. */
    GArray *recent;  /* Of struct recent_threads, by process. */
    struct recent_threads recent_anywhere;
};

/* A wait that one thread has ended for another. */
struct dependency {
    uint32_t waiter, waker; /* The waker is NO_THREAD for a timeout. */
    enum wakeup_kind kind;  /* WAKEUP_JOIN is also for a thread's or a process's creation. */
    int64_t start_ns, wake_ns;
};

/* `capacity` is the number of steps that may be kept. */
void path_tracker_init(struct path_tracker *tracker, guint capacity);
void path_tracker_clear(struct path_tracker *tracker);
/* Adds a thread of the process with this id, and returns its index. Its path starts at start_ns. */
uint32_t path_tracker_add_thread(struct path_tracker *tracker, uint32_t process, int64_t start_ns);

static inline struct path_thread *path_tracker_thread(const struct path_tracker *tracker,
                                                      uint32_t thread)
{
    return &g_array_index(tracker->threads, struct path_thread, thread);
}

/* Notes what step.thread did. `waker` is WAKER_OUTSIDE unless the step is a wait whose waker is
 * unknown, and then says where to look for it. is_progress is false for any wait for another
 * thread, and for one that timed out. */
void path_tracker_add_step(struct path_tracker *tracker, struct path_step step,
                           enum wait_waker waker, bool is_progress);
void path_tracker_add_dependency(struct path_tracker *tracker, struct dependency dependency);
/* Makes every path start anew at this time. */
void path_tracker_reset(struct path_tracker *tracker, int64_t now_ns);

/* Returns the path that leads to a thread at end_ns. `open_wait` is the wait that it is still in,
 * or has no weight. The result is valid until the next step or dependency is added. */
path_id path_tracker_path_to(struct path_tracker *tracker, uint32_t thread, int64_t end_ns,
                             struct path_step open_wait, enum wait_waker waker);
