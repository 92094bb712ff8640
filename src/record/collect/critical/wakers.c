#include "record/collect/critical/wakers.h"

/* Beyond this many pairs, further wakers are not remembered. The last steps of a long wait stand
 * for all of it. */
enum { MAX_PAIRS = 1 << 16, MAX_STEPS = 4096 };
/* Smaller parts of a wait, and any once the wait table is this large, keep no waker. */
static const double least_part = 0.005;
enum { MAX_WAIT_ROWS = 1 << 14 };

/* The part of one wait's time in which one waker did one thing. */
struct waker_share {
    struct path_step work;
    double waited_ns;
};

void wakers_clear(struct wakers *wakers)
{
    interner_clear(&wakers->waitings);
    interner_clear(&wakers->waits);
    interner_clear(&wakers->activities);
    interner_clear(&wakers->pairs);
    g_clear_pointer(&wakers->waited_ns, g_array_unref);
    g_clear_pointer(&wakers->shares, g_array_unref);
}

/* The samples in one function have many nodes, but mostly one caller. The first stands for all. */
static void add_share(struct wakers *wakers, uint32_t wait, const struct path_step *work,
                      double waited_ns, const struct calltree *tree)
{
    if (wakers->pairs.count == MAX_PAIRS)
        return;
    uint32_t caller = work->node == NO_NODE ? NO_NODE : calltree_parent(tree, work->node);
    uint32_t activity = interner_add(&wakers->activities, interner_pair(work->thread, caller));
    uint32_t pair = interner_add(&wakers->pairs, interner_pair(wait, activity));
    if (pair == wakers->shares->len)
        profile_add(wakers->shares, &(struct waker_share){ .work = *work });
    PROFILE_ROW(wakers->shares, waker_share, pair)->waited_ns += waited_ns;
}

/* Returns the waker's next step of work during the wait, going back from *path, or NULL. */
static const struct path_step *next_work(const struct path_store *store, path_id *path,
                                         const struct dependency *wait, int *steps_left)
{
    while (path_last(store, *path)->end_ns > wait->start_ns && (*steps_left)-- > 0) {
        const struct path_step *step = path_last(store, *path);
        *path = step->before;
        if (step->thread == wait->waker &&
            (step->kind == SLICE_RUNNING || step->kind == SLICE_BLOCKED))
            return step;
    }
    return NULL;
}

void wakers_add(struct wakers *wakers, const struct path_step *wait,
                const struct dependency *dependency, const struct path_tracker *tracker,
                const struct calltree *tree)
{
    if (!wakers->shares) {
        wakers->waited_ns = g_array_new(false, true, sizeof(double));
        wakers->shares = g_array_new(false, false, sizeof(struct waker_share));
    }
    uint32_t waiting =
        interner_add(&wakers->waitings, interner_pair(wait->node, (uint32_t)wait->wait));
    uint32_t id = interner_add(&wakers->waits, interner_pair(wait->thread, waiting));
    g_array_set_size(wakers->waited_ns, wakers->waits.count);
    g_array_index(wakers->waited_ns, double, id) += (double)wait->weight_ns;
    /* A lock's holder is found by looking at the lock, since its waker may have done other work. */
    if (!dependency || dependency->waker == NO_THREAD || dependency->kind == WAKEUP_LOCK)
        return;

    const struct path_thread *waker = path_tracker_thread(tracker, dependency->waker);
    const struct path_step *work = NULL;
    double work_ns = 0;
    path_id path = waker->path;
    for (int left = MAX_STEPS; (work = next_work(&tracker->store, &path, dependency, &left));)
        work_ns += (double)step_clip(*work, dependency->start_ns, INT64_MAX).weight_ns;
    if (work_ns == 0) {
        struct path_step unknown = { .thread = dependency->waker,
                                     .node = NO_NODE,
                                     .wait = PROFILE_NONE };
        add_share(wakers, id, waker->last_work.weight_ns ? &waker->last_work : &unknown,
                  (double)wait->weight_ns, tree);
        return;
    }
    path = waker->path;
    for (int left = MAX_STEPS; (work = next_work(&tracker->store, &path, dependency, &left));)
        add_share(wakers, id, work,
                  (double)wait->weight_ns *
                      (double)step_clip(*work, dependency->start_ns, INT64_MAX).weight_ns / work_ns,
                  tree);
}

/* Returns the shares of each wait as a list, by a pair of its thread's row and its entry in
 * `waitings`. */
static GHashTable *list_shares(const struct wakers *wakers, const int32_t *rows)
{
    GHashTable *lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t pair = 0; pair < wakers->pairs.count; pair++) {
        uint32_t wait = (uint32_t)(wakers->pairs.keys[pair] >> 32);
        struct waker_share share = *PROFILE_ROW(wakers->shares, waker_share, pair);
        share.waited_ns /= g_array_index(wakers->waited_ns, double, wait);
        uint64_t waiter = wakers->waits.keys[wait];
        void *key = (void *)interner_pair((uint32_t)rows[waiter >> 32], (uint32_t)waiter);
        if (!g_hash_table_contains(lists, key))
            g_hash_table_insert(lists, key, g_array_new(false, false, sizeof share));
        profile_add(g_hash_table_lookup(lists, key), &share);
    }
    return lists;
}

void wakers_divide_costs(const struct wakers *wakers, const int32_t *rows,
                         struct recording *recording, struct raw_profile *raw)
{
    g_autoptr(GHashTable) lists = list_shares(wakers, rows);
    int32_t blocked = profile_measure(raw->rows, MEASURE_BLOCKED);
    GArray *costs = raw->rows->costs;
    for (guint i = 0, count = costs->len; i < count; i++) {
        const struct cost whole = *PROFILE_ROW(costs, cost, i);
        uint32_t waiting = 0;
        if (whole.measure != blocked ||
            !interner_find(&wakers->waitings,
                           interner_pair((uint32_t)whole.node, (uint32_t)whole.wait), &waiting))
            continue;
        const GArray *shares =
            g_hash_table_lookup(lists, (void *)interner_pair((uint32_t)whole.thread, waiting));
        for (guint j = 0; shares && j < shares->len && recording->waits.rows->len < MAX_WAIT_ROWS;
             j++) {
            const struct waker_share *share = PROFILE_ROW(shares, waker_share, j);
            int32_t waker = rows[share->work.thread];
            if (share->waited_ns < least_part || waker == PROFILE_NONE)
                continue;
            struct holder holder = { .tid = PROFILE_ROW(raw->rows->threads, thread, waker)->tid,
                                     .node = (int32_t)share->work.node,
                                     .wait = share->work.wait };
            struct cost part = whole, *rest = PROFILE_ROW(costs, cost, i);
            part.wait = wait_table_with_holder(&recording->waits, whole.wait, holder);
            part.value = MIN(whole.value * share->waited_ns, rest->value);
            part.samples = (int64_t)((double)whole.samples * share->waited_ns);
            rest->value -= part.value;
            rest->samples -= part.samples;
            profile_add(costs, &part);
        }
    }
}
