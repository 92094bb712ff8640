#include "record/collect/critical/path_store.h"

static const int64_t first_threshold_ns = 16000;

void path_store_init(struct path_store *store, guint capacity)
{
    *store = (struct path_store){ .steps = g_array_new(false, false, sizeof(struct path_step)),
                                  .capacity = capacity,
                                  .random = g_rand_new_with_seed(1),
                                  .scratch = g_array_new(false, false, sizeof(struct path_step)) };
    g_array_append_val(store->steps, (struct path_step){ .end_ns = INT64_MIN });
}

void path_store_clear(struct path_store *store)
{
    g_array_unref(store->steps);
    g_array_unref(store->scratch);
    g_rand_free(store->random);
}

struct path_step step_clip(struct path_step step, int64_t from_ns, int64_t to_ns)
{
    int64_t length_ns = step.end_ns - step.start_ns;
    if (step.end_ns <= from_ns || step.start_ns > to_ns) {
        step.weight_ns = 0;
    } else if (step.start_ns < from_ns || step.end_ns > to_ns) {
        step.start_ns = MAX(step.start_ns, from_ns);
        step.end_ns = MIN(step.end_ns, to_ns);
        step.weight_ns = (int64_t)((double)step.weight_ns * (double)(step.end_ns - step.start_ns) /
                                   (double)length_ns);
    }
    return step;
}

path_id path_append(struct path_store *store, path_id path, struct path_step step)
{
    if (step.weight_ns <= 0)
        return path;
    step.before = path;
    g_array_append_val(store->steps, step);
    return store->steps->len - 1;
}

/* Copies the steps that end after a time into the scratch array, and returns the path before them.
 */
static path_id take_after(struct path_store *store, path_id path, int64_t time_ns)
{
    g_array_set_size(store->scratch, 0);
    for (; path_last(store, path)->end_ns > time_ns; path = path_last(store, path)->before)
        g_array_append_vals(store->scratch, path_last(store, path), 1);
    return path;
}

static path_id put_back(struct path_store *store, path_id path, int64_t from_ns, int64_t to_ns,
                        bool is_guessed)
{
    for (guint i = store->scratch->len; i-- > 0;) {
        struct path_step step =
            step_clip(g_array_index(store->scratch, struct path_step, i), from_ns, to_ns);
        step.is_guessed |= is_guessed;
        path = path_append(store, path, step);
    }
    return path;
}

path_id path_until(struct path_store *store, path_id path, int64_t time_ns)
{
    if (path_last(store, path)->end_ns <= time_ns)
        return path;
    return put_back(store, take_after(store, path, time_ns), INT64_MIN, time_ns, false);
}

path_id path_splice(struct path_store *store, path_id early, int64_t time_ns, path_id late,
                    bool late_is_guessed)
{
    early = path_until(store, early, time_ns);
    take_after(store, late, time_ns);
    return put_back(store, early, time_ns, INT64_MAX, late_is_guessed);
}

bool path_store_is_full(const struct path_store *store)
{
    return store->steps->len >= store->capacity;
}

static bool survives(struct path_store *store, struct path_step *step)
{
    if (step->weight_ns >= store->threshold_ns)
        return true;
    bool is_kept =
        g_rand_double(store->random) * (double)store->threshold_ns < (double)step->weight_ns;
    step->weight_ns = store->threshold_ns;
    return is_kept;
}

/* A step always comes after the one before it, so one pass backwards finds those in use, and one
 * pass forwards moves them down. */
static void drop_steps(struct path_store *store, path_id *paths, size_t count)
{
    struct path_step *steps = (struct path_step *)store->steps->data;
    g_autofree path_id *new_ids = g_new0(path_id, store->steps->len);
    for (size_t i = 0; i < count; i++)
        new_ids[paths[i]] = true;
    for (path_id id = store->steps->len; --id > 0;)
        new_ids[steps[id].before] |= new_ids[id];
    new_ids[PATH_EMPTY] = PATH_EMPTY;
    path_id next = 1;
    for (path_id id = 1; id < store->steps->len; id++) {
        if (!new_ids[id])
            continue;
        struct path_step step = steps[id];
        new_ids[id] = step.before = new_ids[step.before];
        if (survives(store, &step))
            steps[new_ids[id] = next++] = step;
    }
    g_array_set_size(store->steps, next);
    for (size_t i = 0; i < count; i++)
        paths[i] = new_ids[paths[i]];
}

void path_store_compact(struct path_store *store, path_id *paths, size_t count)
{
    drop_steps(store, paths, count);
    while (store->steps->len > store->capacity / 2) {
        store->threshold_ns = MAX(2 * store->threshold_ns, first_threshold_ns);
        drop_steps(store, paths, count);
    }
}
