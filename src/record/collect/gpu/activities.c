#include "record/collect/gpu/activities.h"

#include "binary/demangle.h"
#include "record/clock.h"
#include "record/collect/gpu/interval_union.h"
#include "record/stack/stack_ids.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_DEVICES = 64, MAX_DETAILED_ROWS = 1 << 17, MAX_ROWS = 1 << 18 };

struct identity {
    const char *name;
    uint32_t kind, interface, stack_id, device, stream, grid[3], block[3], is_partial;
};

struct row {
    struct identity identity;
    uint32_t number;
    int64_t calls, untimed, n, size_bytes, total_ns, min_ns, max_ns;
    double squares; /* The sum of the squared distances from the mean, by Welford's method. */
};

struct device {
    const char *name;
    struct interval_union busy;
    int32_t row; /* Its row in the raw profile, during a flush. */
};

struct open_call {
    struct gpu_message message;
    const char *name;
};

struct activities {
    struct recording *recording;
    GHashTable *by_identity;
    GPtrArray *rows;
    struct interner buckets; /* Pairs of a row and a bucket of its histogram. */
    GArray *bucket_counts;
    struct device devices[GPU_INTERFACES][MAX_DEVICES];
    struct tracks tracks;
    GHashTable *open_calls; /* The calls that have not yet returned, by stack id. */
    int64_t failed;
};

enum { NUMBERS_BYTES = sizeof(struct identity) - offsetof(struct identity, kind) };

static guint hash_identity(const void *key)
{
    const struct identity *identity = key;
    guint hash = g_str_hash(identity->name) * 31 + identity->stack_id;
    for (int i = 0; i < 3; i++)
        hash = (hash * 31 + identity->grid[i]) * 31 + identity->block[i];
    return hash * 31 + identity->stream;
}

static gboolean is_same_identity(const void *first, const void *second)
{
    const struct identity *a = first, *b = second;
    return memcmp((const char *)a + offsetof(struct identity, kind),
                  (const char *)b + offsetof(struct identity, kind), NUMBERS_BYTES) == 0 &&
           g_str_equal(a->name, b->name);
}

struct activities *activities_new(struct recording *recording)
{
    struct activities *activities = g_new0(struct activities, 1);
    activities->recording = recording;
    activities->by_identity = g_hash_table_new(hash_identity, is_same_identity);
    activities->rows = g_ptr_array_new_with_free_func(g_free);
    activities->bucket_counts = g_array_new(false, true, sizeof(int64_t));
    activities->open_calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return activities;
}

void activities_reset(struct activities *activities)
{
    g_hash_table_remove_all(activities->by_identity);
    g_ptr_array_set_size(activities->rows, 0);
    interner_clear(&activities->buckets);
    g_array_set_size(activities->bucket_counts, 0);
    for (int i = 0; i < GPU_INTERFACES * MAX_DEVICES; i++)
        interval_union_clear(&activities->devices[i / MAX_DEVICES][i % MAX_DEVICES].busy);
    tracks_clear(&activities->tracks);
    activities->failed = 0;
}

void activities_free(struct activities *activities)
{
    activities_reset(activities);
    g_hash_table_unref(activities->by_identity);
    g_ptr_array_unref(activities->rows);
    g_array_unref(activities->bucket_counts);
    g_hash_table_unref(activities->open_calls);
    g_free(activities);
}

static bool is_on_device(uint32_t kind)
{
    return kind <= GPU_FILL;
}

static struct row *row_of(struct activities *activities, const struct gpu_message *message,
                          const char *name, bool is_partial)
{
    struct identity identity = { .name = name,
                                 .kind = message->kind,
                                 .interface = message->interface,
                                 .stack_id = message->stack_id,
                                 .device = message->device % MAX_DEVICES,
                                 .stream = message->stream,
                                 .is_partial = is_partial };
    memcpy(identity.grid, message->grid, sizeof identity.grid);
    memcpy(identity.block, message->block, sizeof identity.block);
    struct row *row = g_hash_table_lookup(activities->by_identity, &identity);
    if (!row && activities->rows->len >= MAX_DETAILED_ROWS) {
        identity =
            (struct identity){ .name = activities->rows->len < MAX_ROWS ? name : ZONE_REGISTRY_REST,
                               .kind = identity.kind,
                               .interface = identity.interface,
                               .device = identity.device,
                               .stream = UINT32_MAX,
                               .is_partial = is_partial };
        row = g_hash_table_lookup(activities->by_identity, &identity);
    }
    if (row)
        return row;
    identity.name = g_intern_string(identity.name);
    row = g_memdup2(
        &(struct row){ .identity = identity, .number = activities->rows->len, .min_ns = INT64_MAX },
        sizeof *row);
    g_ptr_array_add(activities->rows, row);
    g_hash_table_add(activities->by_identity, row);
    return row;
}

static void add_time(struct activities *activities, struct row *row, int64_t ns)
{
    double distance = row->n ? (double)ns - (double)row->total_ns / (double)row->n : 0;
    row->n++;
    row->total_ns += ns;
    row->squares += distance * ((double)ns - (double)row->total_ns / (double)row->n);
    row->min_ns = MIN(row->min_ns, ns);
    row->max_ns = MAX(row->max_ns, ns);
    uint32_t bucket =
        interner_add(&activities->buckets, interner_pair(row->number, timing_bucket((uint64_t)ns)));
    g_array_set_size(activities->bucket_counts, activities->buckets.count);
    g_array_index(activities->bucket_counts, int64_t, bucket)++;
}

static void add_span(struct activities *activities, const struct row *row, enum track_kind kind,
                     uint64_t start_ns, uint64_t end_ns)
{
    struct recording *recording = activities->recording;
    tracks_add(&activities->tracks, &recording->timeline,
               (struct track_key){ row->number, PROFILE_NONE, kind },
               (struct event){ (int64_t)end_ns - recording->start_ns, end_ns - start_ns });
}

static void follow_call(struct activities *activities, const struct gpu_message *message,
                        const char *name)
{
    void *stack_id = GUINT_TO_POINTER(message->stack_id);
    if (message->stage != GPU_BEGUN)
        g_hash_table_remove(activities->open_calls, stack_id);
    else if (stack_id && message->stack_id <= activities->recording->stack_ids.count)
        g_hash_table_insert(activities->open_calls, stack_id,
                            g_memdup2(&(struct open_call){ *message, g_intern_string(name) },
                                      sizeof(struct open_call)));
}

void activities_add(struct activities *activities, const struct gpu_message *message,
                    const char *name)
{
    struct device *device = &activities->devices[message->interface][message->device % MAX_DEVICES];
    if (message->kind == GPU_DEVICE) {
        device->name = device->name ? device->name : g_intern_string(name);
        return;
    }
    if (!is_on_device(message->kind))
        follow_call(activities, message, name);
    activities->failed += message->stage == GPU_FAILED;
    if (message->stage != GPU_DONE)
        return;
    uint64_t start_ns = message->start_ns, end_ns = message->end_ns;
    bool is_timed = start_ns && start_ns <= end_ns && end_ns < (uint64_t)clock_now_ns() + NS_PER_S;
    if (is_timed && end_ns < (uint64_t)activities->recording->start_ns &&
        message->launched_ns < (uint64_t)activities->recording->start_ns)
        return; /* It was over before the window opened. */
    is_timed &= end_ns >= (uint64_t)activities->recording->start_ns;
    bool is_partial = is_timed && start_ns < (uint64_t)activities->recording->start_ns;
    start_ns = MAX(start_ns, (uint64_t)activities->recording->start_ns);

    struct row *row = row_of(activities, message, name, is_partial);
    uint32_t count = is_on_device(message->kind) ? message->count : 1;
    row->calls += count;
    row->untimed += is_timed ? 0 : count;
    if (is_on_device(message->kind) && !is_partial)
        row->size_bytes +=
            (int64_t)MIN(message->size_bytes, (uint64_t)(INT64_MAX - row->size_bytes));
    if (!is_timed)
        return;
    add_span(activities, row, TRACK_GPU, start_ns, end_ns);
    uint64_t ns = end_ns - start_ns;
    if (!is_on_device(message->kind)) {
        add_time(activities, row, (int64_t)(ns - MIN(ns, message->size_bytes)));
        return;
    }
    add_time(activities, row, (int64_t)ns);
    interval_union_add(&device->busy, (int64_t)start_ns, (int64_t)end_ns);
    if (message->launched_ns && message->launched_ns <= start_ns)
        add_span(activities, row, TRACK_LAUNCHES, message->launched_ns, start_ns);
}

static const char *describe_shape(const uint32_t *sizes)
{
    int count = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%u", i ? "x" : "", sizes[i]);
    return sizes[0] ? g_intern_string(text->str) : NULL;
}

static int32_t device_row(struct activities *activities, const struct identity *identity,
                          int32_t process, struct raw_profile *raw)
{
    struct device *device = &activities->devices[identity->interface][identity->device];
    if (device->row == PROFILE_NONE)
        device->row = profile_add(
            raw->rows->gpu_devices,
            &(struct gpu_device){ .process = process,
                                  .interface = identity->interface == GPU_CUDA ? "CUDA" : "OpenCL",
                                  .number = (int32_t)identity->device,
                                  .name = device->name,
                                  .busy_s = interval_union_length_s(&device->busy) });
    return device->row;
}

static struct gpu_activity describe(const struct row *row)
{
    const struct identity *identity = &row->identity;
    g_autofree char *name = demangle(identity->name);
    bool has_stream = is_on_device(identity->kind) && identity->stream <= INT32_MAX;
    double second = row->n ? clock_seconds(1) : NAN;
    return (struct gpu_activity){
        .kind = (enum gpu_kind)identity->kind,
        .name = g_intern_string(name),
        .device = PROFILE_NONE,
        .stream = has_stream ? (int32_t)identity->stream : PROFILE_NONE,
        .grid = describe_shape(identity->grid),
        .block = describe_shape(identity->block),
        .calls = row->calls,
        .untimed = row->untimed,
        .bytes = row->size_bytes ? row->size_bytes : PROFILE_NONE,
        .is_partial = identity->is_partial,
        .n = row->n,
        .mean_s = second * (double)row->total_ns / (double)row->n,
        .stddev_s = second * sqrt(fmax(row->squares, 0) / (double)row->n),
        .min_s = second * (double)row->min_ns,
        .max_s = second * (double)row->max_ns,
    };
}

static void flush_buckets(const struct activities *activities, int32_t first,
                          struct raw_profile *raw)
{
    for (uint32_t i = 0; i < activities->buckets.count; i++) {
        uint64_t key = activities->buckets.keys[i];
        const struct row *row = activities->rows->pdata[key >> 32];
        int64_t low_ns = (int64_t)timing_bucket_start((uint32_t)key);
        int64_t high_ns = (int64_t)timing_bucket_start((uint32_t)key + 1) - 1;
        profile_add(raw->rows->gpu_buckets,
                    &(struct bucket){ .timing = first + (int32_t)row->number,
                                      .low_s = clock_seconds(MAX(low_ns, row->min_ns)),
                                      .high_s = clock_seconds(MIN(high_ns, row->max_ns)),
                                      .n = g_array_index(activities->bucket_counts, int64_t, i) });
    }
}

struct flushed {
    const struct raw_profile *raw;
    int32_t first;
};

static bool describe_track(const void *context, struct track_key key, struct track *track)
{
    const struct flushed *flushed = context;
    track->activity = flushed->first + (int32_t)key.id;
    track->thread =
        PROFILE_ROW(flushed->raw->rows->gpu_activities, gpu_activity, track->activity)->thread;
    track->tick_s = clock_seconds(1);
    return true;
}

/* Returns a map from each tid to its row plus one. The key 0, which stands for an unknown thread,
 * leads to the process's first thread. */
static GHashTable *find_threads(const struct raw_profile *raw, int32_t process)
{
    GHashTable *threads = g_hash_table_new(NULL, NULL);
    const struct thread *first = NULL;
    for (guint i = 0; i < raw->rows->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(raw->rows->threads, thread, i);
        if (thread->process != process)
            continue;
        g_hash_table_insert(threads, GINT_TO_POINTER(thread->tid), GUINT_TO_POINTER(i + 1));
        if (!first || thread->start_s < first->start_s) {
            first = thread;
            g_hash_table_insert(threads, NULL, GUINT_TO_POINTER(i + 1));
        }
    }
    return threads;
}

static struct gpu_activity locate(struct activities *activities, GHashTable *threads,
                                  const struct row *row)
{
    struct thread_stack stack = stack_ids_lookup(activities->recording, row->identity.stack_id);
    void *thread = g_hash_table_lookup(threads, GINT_TO_POINTER(stack.tid));
    struct gpu_activity activity = describe(row);
    activity.thread = GPOINTER_TO_INT(thread ? thread : g_hash_table_lookup(threads, NULL)) - 1;
    activity.node = (int32_t)stack.node;
    return activity;
}

/* A call that has not returned is taken to last until its thread's recorded time ends. */
static void flush_open_calls(struct activities *activities, GHashTable *threads,
                             struct raw_profile *raw)
{
    GHashTableIter calls;
    g_hash_table_iter_init(&calls, activities->open_calls);
    for (struct open_call *call; g_hash_table_iter_next(&calls, NULL, (void **)&call);) {
        const struct gpu_message *message = &call->message;
        struct row row = { .identity = { call->name, message->kind, .stack_id = message->stack_id,
                                         .is_partial = true },
                           .calls = 1,
                           .n = 1 };
        struct gpu_activity activity = locate(activities, threads, &row);
        const struct thread *thread = PROFILE_ROW(raw->rows->threads, thread, activity.thread);
        double start_ns = (double)message->start_ns - (double)activities->recording->start_ns;
        activity.mean_s = activity.min_s = activity.max_s =
            thread->start_s + thread->wall_s -
            fmax(start_ns + (double)message->size_bytes, 0) / NS_PER_S;
        if (activity.mean_s > 0)
            profile_add(raw->rows->gpu_activities, &activity);
    }
}

void activities_flush(struct activities *activities, int32_t process, const char *process_name,
                      struct raw_profile *raw)
{
    g_autoptr(GHashTable) threads = find_threads(raw, process);
    if (g_hash_table_size(threads) == 0)
        return;
    for (int i = 0; i < GPU_INTERFACES * MAX_DEVICES; i++)
        activities->devices[i / MAX_DEVICES][i % MAX_DEVICES].row = PROFILE_NONE;
    int32_t first = (int32_t)raw->rows->gpu_activities->len;
    int64_t untimed = 0;
    for (guint i = 0; i < activities->rows->len; i++) {
        const struct row *row = activities->rows->pdata[i];
        struct gpu_activity activity = locate(activities, threads, row);
        if (is_on_device(row->identity.kind))
            activity.device = device_row(activities, &row->identity, process, raw);
        profile_add(raw->rows->gpu_activities, &activity);
        untimed += row->untimed;
    }
    flush_open_calls(activities, threads, raw);
    flush_buckets(activities, first, raw);
    tracks_flush(&activities->tracks, describe_track, &(struct flushed){ raw, first }, raw);
    if (activities->failed)
        raw_profile_note(raw, "gpu-failed",
                         "%" PRId64
                         " of the OpenCL commands of %s failed. Their work is in no count.",
                         activities->failed, process_name);
    if (untimed)
        raw_profile_note(raw, "gpu-untimed",
                         "%" PRId64
                         " of the GPU's records for %s have no times, or impossible ones. "
                         "They are among the calls, and their time is missing.",
                         untimed, process_name);
    if (activities->rows->len > MAX_DETAILED_ROWS)
        raw_profile_note(
            raw, "gpu-limit",
            "%s has over %d kinds of GPU launch. Later ones lack their stack, stream and "
            "shape.",
            process_name, MAX_DETAILED_ROWS);
}
