#include "record/collect/zones/zones_collector.h"

#include "channel/abi.h"
#include "record/clock.h"
#include "record/collect/timing.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/target/process.h"

#include <math.h>

struct zones_state {
    /* The buffers as they were when the window opened, or NULL. */
    struct zone_buffer_copy *before[ZONE_BUFFERS_PER_THREAD];
    struct label_map labels;
};

static struct zones_state *state_of(const struct traced_thread *thread)
{
    return COLLECTOR_STATE(zones, thread);
}

const struct label_map *zones_labels(const struct traced_thread *thread)
{
    return &state_of(thread)->labels;
}

static void clear_labels(struct label_map *labels)
{
    g_clear_pointer(&labels->refs, g_array_unref);
    g_clear_pointer(&labels->unfinished, g_array_unref);
}

static struct zone_buffer_copy *read_zone_buffer(const struct traced_process *process,
                                                 const struct traced_thread *thread, size_t level)
{
    enum timing_clock clock = process->shared->zone_buffers.clock;
    struct zone_buffer_moment moment = {
        timing_ticks_at(clock, thread->polled_ns),
        (uint64_t)(clock_seconds(clock_now_ns() - process->start_ns) / timing_tick_s(clock)),
        process->shared->page->slot_states[thread->slot] == SLOT_ENDED,
    };
    return zone_buffer_copy_read(process->shared, thread->page->zone_buffers[level] - 1, moment);
}

static void reset(struct traced_thread *thread)
{
    const struct traced_process *process = thread->process;
    for (size_t level = 0;
         process->has_zone_buffers && thread->page && level < ZONE_BUFFERS_PER_THREAD; level++)
        state_of(thread)->before[level] = read_zone_buffer(process, thread, level);
}

struct reader {
    const struct zone_buffer_copy *buffer;
    struct zone_registry *registry;
    struct label_map *labels;
    struct raw_profile *raw;
    int32_t thread;
    const char *process_name;
    struct timing_scale scale;
    double clock_cost_s;
};

static double seconds_of(const struct reader *reader, double parts)
{
    return fmax(parts, 0) / TIMING_TICK_PARTS * reader->scale.tick_s;
}

static int32_t cut_path(const struct reader *reader)
{
    raw_profile_note(
        reader->raw, "zone-limit",
        "%s has more than %d paths in its tree of zones. The rest lie under " ZONE_REGISTRY_CUT
        "; each zone's own figures are right.",
        reader->process_name, CUT_PATH - 1);
    return zone_registry_path(
        reader->registry, PROFILE_NONE,
        zone_registry_zone(reader->registry, &(struct label){ .name = ZONE_REGISTRY_CUT }));
}

/* What a label's paths add up to. */
struct sums {
    uint64_t calls;
    double self_parts, displaced_parts;
};

static void append_paths(const struct reader *reader, struct sums *sums)
{
    const struct zone_buffer_copy *buffer = reader->buffer;
    g_autofree int32_t *path_rows = g_new(int32_t, buffer->paths->len);
    path_rows[0] = PROFILE_NONE;
    for (uint32_t i = 1; i < buffer->paths->len; i++) {
        const struct path_row *path = zone_buffer_copy_path(buffer, i);
        if (!path->label)
            continue;
        const struct label_row *row = buffer->labels->pdata[path->label];
        path_rows[i] = zone_registry_path(
            reader->registry, path->parent == CUT_PATH ? cut_path(reader) : path_rows[path->parent],
            zone_registry_zone(reader->registry, &row->label));
        double displaced = (double)path->displaced_parts;
        struct zone_cost cost = { .thread = reader->thread,
                                  .path = path_rows[i],
                                  .calls = (int64_t)path->calls,
                                  .self_s =
                                      seconds_of(reader, (double)path->self_parts + displaced),
                                  .total_s =
                                      seconds_of(reader, (double)path->total_parts + displaced) };
        cost.self_s = fmin(cost.self_s, cost.total_s);
        if (cost.calls || cost.total_s > 0)
            profile_add(reader->raw->rows->zone_costs, &cost);
        sums[path->label].calls += path->calls;
        sums[path->label].self_parts += (double)path->self_parts;
        sums[path->label].displaced_parts += displaced;
    }
}

/* Returns the registry's row for the label, and records it in the label map. */
static int32_t register_label(const struct reader *reader, uint32_t number)
{
    const struct label *label =
        &((const struct label_row *)reader->buffer->labels->pdata[number])->label;
    struct zone_registry *registry = reader->registry;
    int32_t row =
        label->kind == LABEL_ZONE ? zone_registry_zone(registry, label)
        : label->kind == LABEL_VALUE
            ? zone_registry_value(registry, label)
            : zone_registry_probe(registry, label->is_rest ? ZONE_REGISTRY_REST : label->name);
    GArray *refs = reader->labels->refs;
    g_array_set_size(refs, MAX(refs->len, number + 1));
    g_array_index(refs, struct registry_ref, number) = (struct registry_ref){ label->kind, row };
    return row;
}

static bool append_zone(const struct reader *reader, const struct label_row *row, int32_t zone,
                        struct sums sums)
{
    struct raw_profile *raw = reader->raw;
    struct timing calls;
    if (!timing_describe(&row->calls, reader->scale, (int32_t)raw->rows->zone_times->len,
                         raw->rows->zone_buckets, &calls))
        return false;
    double total_s = seconds_of(reader, (double)row->total_parts + sums.displaced_parts);
    double self_s = seconds_of(reader, sums.self_parts + sums.displaced_parts);
    if (sums.calls == 0 && calls.n == 0 && total_s == 0)
        return true;
    profile_add(raw->rows->zone_times, &(struct zone_time){ .thread = reader->thread,
                                                            .zone = zone,
                                                            .calls = (int64_t)sums.calls,
                                                            .displaced = (int64_t)row->displaced,
                                                            .self_s = fmin(self_s, total_s),
                                                            .total_s = total_s,
                                                            .clock_cost_s = reader->clock_cost_s,
                                                            .n = calls.n,
                                                            .mean_s = calls.mean_s,
                                                            .stddev_s = calls.stddev_s,
                                                            .min_s = calls.min_s,
                                                            .max_s = calls.max_s,
                                                            .self_mean_s = calls.self_mean_s,
                                                            .self_stddev_s = calls.self_stddev_s });
    raw->zones_cost_s += (double)sums.calls * reader->clock_cost_s;
    return true;
}

static double finite_or_unknown(double number)
{
    return isfinite(number) ? number : NAN;
}

static void append_moments(const struct reader *reader, int32_t quantity,
                           const struct moments *moments)
{
    double n = moments->n ? (double)moments->n : NAN, distance = moments->sum / n;
    double variance = moments->squares / n - distance * distance;
    profile_add(reader->raw->rows->observations,
                &(struct observation){ .thread = reader->thread,
                                       .quantity = quantity,
                                       .n = (int64_t)moments->n,
                                       .left_out = (int64_t)moments->left_out,
                                       .mean = finite_or_unknown(moments->first + distance),
                                       .stddev = isfinite(variance) ? sqrt(fmax(variance, 0)) : NAN,
                                       .min = moments->n ? finite_or_unknown(moments->min) : NAN,
                                       .max = moments->n ? finite_or_unknown(moments->max) : NAN });
}

static void append_hits(const struct reader *reader, const struct label_row *row,
                        int32_t registry_row)
{
    static const double hit_cost_s = 20e-9; /* As `make bench` measures it. */
    struct zone_registry *registry = reader->registry;
    if (row->hits == 0)
        return;
    reader->raw->zones_cost_s += (double)row->hits * hit_cost_s;
    if (row->label.kind == LABEL_VALUE) {
        append_moments(reader, registry_row, &row->numbers[0]);
        return;
    }
    zone_registry_probe_row(registry, registry_row)->is_recorded = true;
    profile_add(reader->raw->rows->probe_hits,
                &(struct probe_hits){ reader->thread, registry_row, (int64_t)row->hits });
    for (int32_t i = 0; i < MAX_PROBE_ARGUMENTS; i++) {
        bool is_address = (row->types >> 4 * i & 15) == TARE_POINTER_;
        if (row->numbers[i].n || row->numbers[i].left_out)
            append_moments(reader, zone_registry_argument(registry, registry_row, i, is_address),
                           &row->numbers[i]);
    }
}

static bool append_zone_buffer(const struct reader *reader, uint32_t label_limit)
{
    g_autofree struct sums *sums = g_new0(struct sums, MAX_LABELS);
    append_paths(reader, sums);
    for (uint32_t i = 0; i < MAX_LABELS; i++) {
        const struct label_row *row = reader->buffer->labels->pdata[i];
        if (!row)
            continue;
        if (row->label.is_rest)
            raw_profile_note(
                reader->raw, "zone-limit",
                "%s has more names for zones, values and probes than tare keeps (%u made "
                "at run time, %u in all). The rest are added up as " ZONE_REGISTRY_REST ".",
                reader->process_name, label_limit / 4 * 3, label_limit);
        if (row->label.kind != LABEL_ZONE)
            append_hits(reader, row, register_label(reader, i));
        else if (!append_zone(reader, row, register_label(reader, i), sums[i]))
            return false;
    }
    const GArray *open = reader->buffer->open;
    g_array_append_vals(reader->labels->unfinished, open->data, open->len);
    return true;
}

static void flush(struct traced_thread *thread, G_GNUC_UNUSED struct thread *row,
                  struct raw_profile *raw)
{
    struct traced_process *process = thread->process;
    struct label_map *labels = &state_of(thread)->labels;
    clear_labels(labels);
    labels->refs = g_array_new(false, true, sizeof(struct registry_ref));
    labels->unfinished = g_array_new(false, false, sizeof(struct unfinished_zone));
    if (!process->has_zone_buffers || !thread->page)
        return;
    const struct shared_memory *shared = process->shared;
    struct timing_cost cost = shared->page->zone_cost;
    struct timing_scale scale = timing_scale_of(shared->zone_buffers.clock, cost);
    for (size_t level = 0; level < ZONE_BUFFERS_PER_THREAD && thread->page->zone_buffers[level];
         level++) {
        g_autoptr(ZoneBufferCopy) buffer =
            process->is_damaged ? NULL : read_zone_buffer(process, thread, level);
        if (buffer && state_of(thread)->before[level])
            zone_buffer_copy_take_off(buffer, state_of(thread)->before[level]);
        const struct reader reader = { .buffer = buffer,
                                       .registry = process->recording->registry,
                                       .labels = labels,
                                       .raw = raw,
                                       .thread = (int32_t)raw->rows->threads->len,
                                       .process_name = process->row.name,
                                       .scale = scale,
                                       .clock_cost_s =
                                           scale.tick_s * cost.outer_parts / TIMING_TICK_PARTS };
        process->is_damaged =
            !buffer || !append_zone_buffer(&reader, shared->zone_buffers.label_limit);
    }
}

static void clear(struct traced_thread *thread)
{
    for (size_t i = 0; i < ZONE_BUFFERS_PER_THREAD; i++)
        zone_buffer_copy_free(state_of(thread)->before[i]);
    clear_labels(&state_of(thread)->labels);
}

const struct collector zones_collector = {
    .thread_state_bytes = sizeof(struct zones_state),
    .reset = reset,
    .flush = flush,
    .clear = clear,
};
