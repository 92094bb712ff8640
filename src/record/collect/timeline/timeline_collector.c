/* timeline_collector: moves each thread's events from the runtime's ring to its tracks, and flushes
 * the tracks, including those that other collectors have added to. */
#include "record/clock.h"
#include "record/collect/offcpu/offcpu_collector.h"
#include "record/collect/timing.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/collect/zones/zones_collector.h"
#include "record/instrument/counter_slots.h"

static const enum track_kind track_kinds[LABEL_KINDS] = {
    [LABEL_NONE] = TRACK_CALLS,
    [LABEL_ZONE] = TRACK_ZONES,
    [LABEL_VALUE] = TRACK_VALUES,
    [LABEL_PROBE] = TRACK_PROBES,
};

struct timeline_state {
    struct event_ring *ring; /* NULL without a timeline, or if the runtime does not follow it. */
    uint64_t taken;          /* How many events have been read from it. */
};

static struct timeline_state *state_of(const struct traced_thread *thread)
{
    return COLLECTOR_STATE(timeline, thread);
}

static void attach(struct traced_thread *thread)
{
    state_of(thread)->ring = shared_memory_map_events(thread->process->shared, thread->slot);
}

/* Converts a reading of the runtime's clock to ticks since the start of the recording. */
static int64_t since_origin(struct recording *recording, uint64_t ticks)
{
    if (!recording->timeline.origin_ticks)
        recording->timeline.origin_ticks = timing_ticks_at(recording->clock, recording->start_ns);
    return (int64_t)(ticks - recording->timeline.origin_ticks);
}

static void take(struct traced_thread *thread, const struct raw_event *raw_event)
{
    uint32_t id = raw_event->id, kind = raw_event->kind;
    struct timeline *timeline = &thread->recording->timeline;
    if (id >= EVENT_IDS || kind >= LABEL_KINDS || !timeline->limit_bytes)
        return;
    struct event event = { since_origin(thread->recording, raw_event->end_ticks),
                           kind == LABEL_VALUE ? events_amount_of(raw_event->amount)
                                               : raw_event->amount };
    if (!tracks_add(&thread->tracks, timeline,
                    (struct track_key){ id, PROFILE_NONE, track_kinds[kind] }, event))
        atomic_store_explicit(&state_of(thread)->ring->is_muted[id], true, memory_order_relaxed);
}

static void drain(struct traced_thread *thread)
{
    enum { BATCH = 4096 };
    struct timeline_state *state = state_of(thread);
    struct event_ring *ring = state->ring;
    if (!ring)
        return;
    for (uint64_t left = MIN(ring->head - state->taken, EVENT_RING_SIZE); left > 0; left--) {
        const struct raw_event *raw_event = &ring->events[state->taken % EVENT_RING_SIZE];
        if (raw_event->lap == event_lap(state->taken))
            take(thread, raw_event);
        else if (left < EVENT_RING_SIZE / 2)
            /* The event is still being written. If the ring is half full behind it, then a signal
             * handler has abandoned it by longjmp, and it is skipped. */
            break;
        if (++state->taken % BATCH == 0)
            atomic_store_explicit(&ring->tail, state->taken, memory_order_release);
    }
}

static void reset(struct traced_thread *thread)
{
    if (state_of(thread)->ring)
        state_of(thread)->ring->lost = 0;
}

struct context {
    const struct traced_process *process;
    const struct traced_thread *thread;
    const struct label_map *labels;
    double tick_s;
    bool is_unfinished;
};

/* Limits a count that the program could have overwritten. No thread has an event in every
 * nanosecond. */
static int64_t plausible(const struct traced_process *process, uint64_t events)
{
    return (int64_t)MIN(events, (uint64_t)(clock_now_ns() - process->start_ns));
}

static bool describe_label(const struct label_map *labels, struct track_key key, struct track *row)
{
    if (key.id >= labels->refs->len)
        return false;
    struct registry_ref ref = g_array_index(labels->refs, struct registry_ref, key.id);
    *(key.kind == TRACK_ZONES    ? &row->zone
      : key.kind == TRACK_VALUES ? &row->quantity
                                 : &row->probe) = ref.row;
    return track_kinds[ref.kind] == key.kind;
}

static bool describe(const void *data, struct track_key key, struct track *row)
{
    const struct context *context = data;
    row->is_unfinished = context->is_unfinished;
    if (key.kind == TRACK_SAMPLES || key.kind == TRACK_WAITS) {
        row->node = (int32_t)key.id;
        row->wait = key.wait;
        row->tick_s = clock_seconds(TRACKS_STACK_TICK_NS);
        return true;
    }
    row->tick_s = context->tick_s;
    if (row->dropped && !row->is_unfinished)
        row->dropped +=
            plausible(context->process, state_of(context->thread)->ring->muted_events[key.id]);
    if (key.kind != TRACK_CALLS)
        return describe_label(context->labels, key, row);
    return counter_slots_site_of(context->process, (uint64_t)key.id - MAX_LABELS,
                                 (uint32_t *)&row->function);
}

/* Flushes the wait and the zones that are still open. They go into temporary tracks, because a
 * snapshot must leave the thread's own tracks as they are. */
static void flush_unfinished(struct context context, struct raw_profile *raw)
{
    struct recording *recording = context.thread->recording;
    struct timeline timeline = recording->timeline;
    struct tracks tracks = { 0 };
    timeline.blobs = raw->rows->strings;
    offcpu_track_open_wait(context.thread, &tracks, &timeline);
    for (guint i = 0; i < context.labels->unfinished->len; i++) {
        const struct unfinished_zone *zone =
            &g_array_index(context.labels->unfinished, struct unfinished_zone, i);
        tracks_add(&tracks, &timeline, (struct track_key){ zone->label, PROFILE_NONE, TRACK_ZONES },
                   (struct event){ since_origin(recording, zone->start_ticks + zone->ticks),
                                   zone->ticks });
    }
    context.is_unfinished = true;
    tracks_flush(&tracks, describe, &context, raw);
    tracks_clear(&tracks);
    if (raw == &recording->raw)
        recording->timeline.used_bytes = timeline.used_bytes;
}

static void flush(struct traced_thread *thread, G_GNUC_UNUSED struct thread *row,
                  struct raw_profile *raw)
{
    if (!thread->recording->timeline.limit_bytes)
        return;
    struct context context = { .process = thread->process,
                               .thread = thread,
                               .labels = zones_labels(thread),
                               .tick_s = timing_tick_s(thread->recording->clock) };
    tracks_flush(&thread->tracks, describe, &context, raw);
    flush_unfinished(context, raw);
    if (state_of(thread)->ring)
        raw->lost_events += plausible(thread->process, state_of(thread)->ring->lost);
}

static void clear(struct traced_thread *thread)
{
    g_clear_pointer(&state_of(thread)->ring, shared_memory_unmap_events);
}

const struct collector timeline_collector = {
    .thread_state_bytes = sizeof(struct timeline_state),
    .attach = attach,
    .drain = drain,
    .drain_often = drain,
    .reset = reset,
    .flush = flush,
    .clear = clear,
};
