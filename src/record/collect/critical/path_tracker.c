#include "record/collect/critical/path_tracker.h"

#include "record/clock.h"

#include <string.h>

/* A thread depends on its wakers' past once it has waited for one part in this many of its time. */
enum { NEGLIGIBLE_PARTS = 20, NEGLIGIBLE_PARTS_AT_END = 8 };
/* Nobody can be woken by a thread that has been gone for this long, so its path is dropped. */
static const int64_t forgotten_ns = 10 * NS_PER_S;
/* A long spin is given a waker this often, since only recent progress is remembered. */
static const int64_t longest_spin_ns = 100 * NS_PER_MS;

void path_tracker_init(struct path_tracker *tracker, guint capacity)
{
    *tracker = (struct path_tracker){
        .threads = g_array_new(false, false, sizeof(struct path_thread)),
        .recent = g_array_new(false, true, sizeof(struct recent_threads)),
    };
    path_store_init(&tracker->store, capacity);
}

void path_tracker_clear(struct path_tracker *tracker)
{
    path_store_clear(&tracker->store);
    g_array_unref(tracker->threads);
    g_array_unref(tracker->recent);
}

static struct path_thread new_thread(uint32_t process, int64_t start_ns)
{
    return (struct path_thread){ .process = process,
                                 .elapsed_until_ns = start_ns,
                                 .switched_ns = start_ns,
                                 .inherited_ns = start_ns };
}

uint32_t path_tracker_add_thread(struct path_tracker *tracker, uint32_t process, int64_t start_ns)
{
    struct path_thread thread = new_thread(process, start_ns);
    g_array_append_val(tracker->threads, thread);
    g_array_set_size(tracker->recent, MAX(tracker->recent->len, process + 1));
    return tracker->threads->len - 1;
}

void path_tracker_reset(struct path_tracker *tracker, int64_t now_ns)
{
    for (guint i = 0; i < tracker->threads->len; i++) {
        struct path_thread *thread = path_tracker_thread(tracker, i);
        *thread = new_thread(thread->process, now_ns);
    }
    tracker->store.threshold_ns = 0;
}

static void make_room(struct path_tracker *tracker, int64_t now_ns)
{
    if (!path_store_is_full(&tracker->store))
        return;
    g_autofree path_id *paths = g_new(path_id, tracker->threads->len);
    for (guint i = 0; i < tracker->threads->len; i++) {
        const struct path_thread *thread = path_tracker_thread(tracker, i);
        paths[i] =
            thread->end_ns && now_ns - thread->end_ns > forgotten_ns ? PATH_EMPTY : thread->path;
    }
    path_store_compact(&tracker->store, paths, tracker->threads->len);
    for (guint i = 0; i < tracker->threads->len; i++)
        path_tracker_thread(tracker, i)->path = paths[i];
}

/* Returns the thread's path up to a time, which may be earlier than its last step. */
static path_id path_at(struct path_tracker *tracker, uint32_t index, int64_t time_ns)
{
    const struct path_thread *thread = path_tracker_thread(tracker, index);
    return path_append(&tracker->store, path_until(&tracker->store, thread->path, time_ns),
                       (struct path_step){ .start_ns = thread->elapsed_until_ns,
                                           .end_ns = time_ns,
                                           .weight_ns = time_ns - thread->elapsed_until_ns,
                                           .thread = index,
                                           .kind = STEP_ELAPSED });
}

/* A thread or process that is joined after a short wait has often just been told to stop. Each is
 * judged only by the time since it was created. */
static bool depends_on_past(const struct path_tracker *tracker, const struct dependency *wait)
{
    const struct path_thread *waiter = path_tracker_thread(tracker, wait->waiter);
    if (wait->kind == WAKEUP_JOIN)
        return true;
    if (wait->kind == WAKEUP_SIGNAL)
        return waiter->waited_ns * NEGLIGIBLE_PARTS >= wait->wake_ns - waiter->inherited_ns;
    int64_t since_ns =
        MAX(waiter->inherited_ns, path_tracker_thread(tracker, wait->waker)->created_ns);
    return waiter->waited_ns * NEGLIGIBLE_PARTS_AT_END >= wait->wake_ns - since_ns;
}

/* Gives the waiter the waker's path: all of it, or only that from start_ns on. */
static void follow(struct path_tracker *tracker, struct dependency wait, bool may_inherit,
                   bool is_guessed)
{
    struct path_thread *waiter = path_tracker_thread(tracker, wait.waiter);
    if (wait.wake_ns < waiter->switched_ns)
        return;
    int64_t start_ns = CLAMP(wait.start_ns, waiter->switched_ns, wait.wake_ns);
    if (wait.kind == WAKEUP_PHASE) /* Its own waits during the phase did not matter either. */
        start_ns = wait.start_ns;
    waiter->waited_ns += may_inherit ? wait.wake_ns - start_ns : 0;
    if (wait.waker == NO_THREAD)
        return;
    bool inherits = may_inherit && depends_on_past(tracker, &wait);
    path_id path = path_at(tracker, wait.waker, wait.wake_ns);
    if (!inherits || is_guessed)
        path =
            path_splice(&tracker->store, inherits ? path : path_at(tracker, wait.waiter, start_ns),
                        start_ns, path, is_guessed);
    waiter->path = path;
    waiter->elapsed_until_ns = waiter->switched_ns = wait.wake_ns;
    waiter->spinning_since_ns = 0;
    if (inherits) {
        waiter->created_ns = waiter->created_ns ? waiter->created_ns : wait.wake_ns;
        waiter->inherited_ns = wait.wake_ns;
        waiter->waited_ns = 0;
    }
}

static struct recent_threads *recent_in(const struct path_tracker *tracker, uint32_t thread)
{
    return &g_array_index(tracker->recent, struct recent_threads,
                          path_tracker_thread(tracker, thread)->process);
}

static void move_to_front(struct recent_threads *recent, uint32_t thread)
{
    uint32_t i = 0;
    while (i < recent->count && recent->threads[i] != thread)
        i++;
    i = MIN(i, G_N_ELEMENTS(recent->threads) - 1);
    recent->count = MAX(recent->count, i + 1);
    memmove(recent->threads + 1, recent->threads, i * sizeof thread);
    recent->threads[0] = thread;
}

/* Sets the wait's waker to a thread that made progress during it, and returns how many did. One
 * that computed is likelier than one that slept. */
static int choose_waker(const struct path_tracker *tracker, const struct recent_threads *recent,
                        struct dependency *wait)
{
    int candidates = 0;
    for (uint32_t i = recent->count; i-- > 0;) {
        const struct path_step *work = &path_tracker_thread(tracker, recent->threads[i])->last_work;
        if (recent->threads[i] == wait->waiter || work->end_ns < wait->start_ns)
            continue;
        if (candidates++ == 0 || work->kind == SLICE_RUNNING ||
            path_tracker_thread(tracker, wait->waker)->last_work.kind != SLICE_RUNNING)
            wait->waker = recent->threads[i];
    }
    return candidates;
}

static void guess(struct path_tracker *tracker, uint32_t waiter, int64_t start_ns, int64_t end_ns,
                  enum wait_waker where)
{
    struct dependency wait = {
        .waiter = waiter, .kind = WAKEUP_SIGNAL, .start_ns = start_ns, .wake_ns = end_ns
    };
    int candidates = choose_waker(tracker, recent_in(tracker, waiter), &wait);
    if (candidates == 0 && where == WAKER_ANY_PROCESS)
        candidates = choose_waker(tracker, &tracker->recent_anywhere, &wait);
    if (candidates > 0)
        follow(tracker, wait, candidates == 1, true);
}

static void end_spin(struct path_tracker *tracker, uint32_t index, int64_t end_ns)
{
    struct path_thread *thread = path_tracker_thread(tracker, index);
    int64_t since_ns = thread->spinning_since_ns;
    thread->spinning_since_ns = 0;
    if (since_ns)
        guess(tracker, index, since_ns, end_ns, WAKER_THREAD);
}

static void append(struct path_tracker *tracker, struct path_step step, enum wait_waker waker)
{
    struct path_thread *thread = path_tracker_thread(tracker, step.thread);
    bool spins = step.kind == SLICE_SPINNING && waker != WAKER_OUTSIDE;
    if (step.kind != SLICE_RUNNABLE &&
        (!spins || step.end_ns - thread->spinning_since_ns > longest_spin_ns))
        end_spin(tracker, step.thread, step.start_ns - 1);
    /* Its wait began before the first look that found it. */
    int64_t began_ns = step.start_ns - (step.weight_ns - (step.end_ns - step.start_ns)) / 2 - 1;
    if (spins && !thread->spinning_since_ns)
        thread->spinning_since_ns = began_ns;
    thread->path =
        path_append(&tracker->store, thread->path, step_clip(step, thread->switched_ns, INT64_MAX));
    if (step.kind == SLICE_BLOCKED && waker != WAKER_OUTSIDE)
        guess(tracker, step.thread, began_ns, step.end_ns, waker);
}

void path_tracker_add_step(struct path_tracker *tracker, struct path_step step,
                           enum wait_waker waker, bool is_progress)
{
    make_room(tracker, step.end_ns);
    append(tracker, step, waker);
    if (!is_progress)
        return;
    path_tracker_thread(tracker, step.thread)->last_work = step;
    move_to_front(recent_in(tracker, step.thread), step.thread);
    move_to_front(&tracker->recent_anywhere, step.thread);
}

void path_tracker_add_dependency(struct path_tracker *tracker, struct dependency dependency)
{
    make_room(tracker, dependency.wake_ns);
    if (dependency.waker != NO_THREAD)
        end_spin(tracker, dependency.waker, dependency.wake_ns);
    follow(tracker, dependency, dependency.kind != WAKEUP_LOCK && dependency.kind != WAKEUP_PHASE,
           false);
}

path_id path_tracker_path_to(struct path_tracker *tracker, uint32_t thread, int64_t end_ns,
                             struct path_step open_wait, enum wait_waker waker)
{
    make_room(tracker, end_ns);
    struct path_thread saved = *path_tracker_thread(tracker, thread);
    if (open_wait.weight_ns > 0)
        append(tracker, open_wait, waker);
    end_spin(tracker, thread, end_ns);
    path_id path = path_at(tracker, thread, end_ns);
    *path_tracker_thread(tracker, thread) = saved;
    return path;
}
