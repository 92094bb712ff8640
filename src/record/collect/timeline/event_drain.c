#include "record/collect/timeline/event_drain.h"

#include "record/clock.h"
#include "record/collect/calls/timings.h"
#include "record/collect/zones/zone_buffers.h"
#include "record/instrument/counter_slots.h"

static const enum track_kind track_kinds[LABEL_KINDS] = {
    [LABEL_NONE] = TRACK_CALLS,
    [LABEL_ZONE] = TRACK_ZONES,
    [LABEL_VALUE] = TRACK_VALUES,
    [LABEL_PROBE] = TRACK_PROBES,
};

static int64_t since_origin(struct watchers *watchers, uint64_t ticks)
{
    if (!watchers->timeline.origin_ticks)
        watchers->timeline.origin_ticks = timings_ticks_at(watchers->clock, watchers->start_ns);
    return (int64_t)(ticks - watchers->timeline.origin_ticks);
}

static void take(struct watch *watch, const struct raw_event *raw)
{
    uint32_t subject = raw->subject, kind = raw->kind;
    struct timeline *timeline = &watch->watchers->timeline;
    if (subject >= EVENT_SUBJECTS || kind >= LABEL_KINDS || !timeline->limit_bytes)
        return;
    struct event event = { since_origin(watch->watchers, raw->end_ticks),
                           kind == LABEL_VALUE ? events_amount_of(raw->amount) : raw->amount };
    if (!tracks_add(&watch->tracks, timeline,
                    (struct topic){ subject, PROFILE_NONE, track_kinds[kind] }, event))
        atomic_store_explicit(&watch->events->is_muted[subject], true, memory_order_relaxed);
}

void timeline_drain(struct watch *watch)
{
    enum { BATCH = 4096 };
    struct event_ring *ring = watch->events;
    if (!ring)
        return;
    for (uint64_t left = MIN(ring->head - watch->events_taken, EVENT_RING_SIZE); left > 0; left--) {
        const struct raw_event *raw = &ring->events[watch->events_taken % EVENT_RING_SIZE];
        if (raw->lap == event_lap(watch->events_taken))
            take(watch, raw);
        else if (left < EVENT_RING_SIZE / 2)
            break; /* It is being written, unless a signal handler has left by longjmp. */
        if (++watch->events_taken % BATCH == 0)
            atomic_store_explicit(&ring->tail, watch->events_taken, memory_order_release);
    }
}

void timeline_restart(struct watch *watch)
{
    timeline_drain(watch);
    if (watch->events)
        watch->events->lost = 0;
}

struct context {
    const struct subject *subject;
    const struct watch *watch;
    const struct legend *legend;
    double tick_s;
    bool is_unfinished;
};

/* The program can scribble on these, and no thread has an event in every nanosecond. */
static int64_t plausible(const struct subject *subject, uint64_t events)
{
    return (int64_t)MIN(events, (uint64_t)(clock_now_ns() - subject->start_ns));
}

static bool describe_label(const struct legend *legend, struct topic topic, struct track *row)
{
    if (topic.subject >= legend->meanings->len)
        return false;
    struct meaning meaning = g_array_index(legend->meanings, struct meaning, topic.subject);
    *(topic.kind == TRACK_ZONES    ? &row->zone
      : topic.kind == TRACK_VALUES ? &row->quantity
                                   : &row->probe) = meaning.row;
    return track_kinds[meaning.kind] == topic.kind;
}

static bool describe(const void *data, struct topic topic, struct track *row)
{
    const struct context *context = data;
    row->is_unfinished = context->is_unfinished;
    if (topic.kind == TRACK_SAMPLES || topic.kind == TRACK_WAITS) {
        row->node = (int32_t)topic.subject;
        row->wait = topic.wait;
        row->tick_s = clock_seconds(TRACKS_STACK_TICK_NS);
        return true;
    }
    row->tick_s = context->tick_s;
    if (row->dropped && !row->is_unfinished)
        row->dropped +=
            plausible(context->subject, context->watch->events->muted_events[topic.subject]);
    if (topic.kind != TRACK_CALLS)
        return describe_label(context->legend, topic, row);
    return counters_site_of(context->subject, (uint64_t)topic.subject - MAX_LABELS,
                            (uint32_t *)&row->function);
}

/* These are kept apart, because a snapshot must leave the thread's own tracks as they are. */
static void settle_unfinished(struct context context, struct ledger *ledger)
{
    struct watchers *watchers = context.watch->watchers;
    struct timeline timeline = watchers->timeline;
    struct tracks tracks = { 0 };
    timeline.blobs = ledger->blobs;
    watch_track_wait(context.watch, context.watch->polled_ns, &tracks, &timeline);
    for (guint i = 0; i < context.legend->unfinished->len; i++) {
        const struct unfinished_zone *zone =
            &g_array_index(context.legend->unfinished, struct unfinished_zone, i);
        tracks_add(
            &tracks, &timeline, (struct topic){ zone->label, PROFILE_NONE, TRACK_ZONES },
            (struct event){ since_origin(watchers, zone->start_ticks + zone->ticks), zone->ticks });
    }
    context.is_unfinished = true;
    tracks_settle(&tracks, describe, &context, ledger);
    tracks_clear(&tracks);
    if (ledger == &watchers->ledger)
        watchers->timeline.used_bytes = timeline.used_bytes;
}

void timeline_settle(const struct subject *subject, const struct watch *watch,
                     const struct legend *legend, struct ledger *ledger)
{
    if (!watch->watchers->timeline.limit_bytes)
        return;
    struct context context = { subject, watch, legend, timings_tick_s(watch->watchers->clock),
                               false };
    tracks_settle(&watch->tracks, describe, &context, ledger);
    settle_unfinished(context, ledger);
    if (watch->events)
        ledger->lost_events += plausible(subject, watch->events->lost);
}
