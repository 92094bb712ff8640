#include "record/collect/critical/path_events.h"

#include "record/clock.h"

/* This many steps take 5 MB, and hold nine minutes of one thread without any thinning. */
enum { MAX_STEPS = 1 << 17 };

struct path_event {
    int64_t time_ns;
    union {
        struct path_step step;
        struct {
            struct dependency dependency;
            int64_t seen_ns; /* The weight of the wait's step, or 0. */
            uint32_t node;
            int16_t wait;
        };
    };
    uint8_t waker;
    bool is_step, is_progress;
};

void path_events_init(struct path_events *events)
{
    *events =
        (struct path_events){ .ends = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .pending = g_array_new(false, false, sizeof(struct path_event)) };
    path_tracker_init(&events->tracker, MAX_STEPS);
}

void path_events_clear(struct path_events *events)
{
    path_tracker_clear(&events->tracker);
    wakers_clear(&events->wakers);
    g_hash_table_unref(events->ends);
    g_array_unref(events->pending);
}

void path_events_reset(struct path_events *events, int64_t now_ns)
{
    g_array_set_size(events->pending, 0);
    wakers_clear(&events->wakers);
    path_tracker_reset(&events->tracker, now_ns);
}

void path_events_add_step(struct path_events *events, struct path_step step, enum wait_waker waker,
                          bool is_progress)
{
    struct path_event event = { .time_ns = step.end_ns,
                                .step = step,
                                .waker = waker,
                                .is_step = true,
                                .is_progress = is_progress };
    g_array_append_val(events->pending, event);
}

void path_events_add_dependency(struct path_events *events, struct dependency dependency,
                                const struct path_step *wait)
{
    struct path_event event = { .time_ns = dependency.wake_ns,
                                .dependency = dependency,
                                .seen_ns = wait ? wait->weight_ns : 0,
                                .node = wait ? wait->node : NO_NODE,
                                .wait = wait ? wait->wait : 0 };
    g_array_append_val(events->pending, event);
}

/* A child has ended its parent's wait only if it ended during it. The recorder may have noticed
 * that a little late, if the child was killed. */
static bool find_child(const struct path_events *events, struct dependency *wait)
{
    const int64_t slack_ns = 20 * NS_PER_MS;
    const struct process_end *end =
        g_hash_table_lookup(events->ends, GUINT_TO_POINTER(wait->waker));
    if (!end || !end->has_ended || end->end_ns < wait->start_ns ||
        end->end_ns > wait->wake_ns + slack_ns)
        return false;
    wait->waker = end->thread;
    wait->wake_ns = MIN(wait->wake_ns, end->end_ns);
    return true;
}

static void apply(struct path_events *events, struct path_event *event, const struct calltree *tree)
{
    if (event->is_step) {
        path_tracker_add_step(&events->tracker, event->step, event->waker, event->is_progress);
        return;
    }
    struct dependency *dependency = &event->dependency;
    bool is_known = dependency->kind != WAKEUP_CHILD || find_child(events, dependency);
    struct path_step wait = { .thread = dependency->waiter,
                              .node = event->node,
                              .wait = event->wait,
                              .weight_ns = event->seen_ns };
    if (event->seen_ns)
        wakers_add(&events->wakers, &wait, is_known ? dependency : NULL, &events->tracker, tree);
    if (is_known)
        path_tracker_add_dependency(&events->tracker, *dependency);
}

static int compare_times(const void *first, const void *second)
{
    const struct path_event *a = first, *b = second;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void path_events_apply(struct path_events *events, int64_t until_ns, const struct calltree *tree)
{
    g_array_sort(events->pending, compare_times);
    struct path_event *all = (struct path_event *)events->pending->data;
    guint count = 0;
    while (count < events->pending->len && all[count].time_ns <= until_ns)
        apply(events, &all[count++], tree);
    g_array_remove_range(events->pending, 0, count);
}
