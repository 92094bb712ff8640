#include "analysis/events/timeline.h"

#include "analysis/aggregate.h"
#include "base/fail.h"
#include "base/interner.h"
#include "profile/events.h"

#include <math.h>

enum { MAX_LANE_EVENTS = 100000000, LANE_SHIFT = 56 };
static const double LATEST_NS = 1e18;

static const struct gpu_activity *activity_of(const struct profile *profile,
                                              const struct track *track)
{
    return track->activity == PROFILE_NONE
               ? NULL
               : PROFILE_ROW(profile->gpu_activities, gpu_activity, track->activity);
}

static enum lane lane_of(const struct profile *profile, const struct track *track)
{
    const struct gpu_activity *activity = activity_of(profile, track);
    if (activity && activity->device != PROFILE_NONE)
        return track->kind == TRACK_LAUNCHES ? LANE_LAUNCHES : LANE_STREAM;
    static const enum lane lanes[] = {
        [TRACK_SAMPLES] = LANE_STACKS, [TRACK_WAITS] = LANE_STACKS,
        [TRACK_CALLS] = LANE_CALLS,    [TRACK_ZONES] = LANE_ZONES,
        [TRACK_VALUES] = LANE_VALUES,  [TRACK_PROBES] = LANE_ZONES,
        [TRACK_GPU] = LANE_GPU_CALLS,  [TRACK_LAUNCHES] = LANE_GPU_CALLS,
    };
    return lanes[track->kind];
}

const char *timeline_name(const struct profile *profile, const struct track *track)
{
    if (activity_of(profile, track))
        return activity_of(profile, track)->name;
    if (track->function != PROFILE_NONE)
        return PROFILE_ROW(profile->functions, function, track->function)->name;
    if (track->zone != PROFILE_NONE)
        return PROFILE_ROW(profile->zones, zone, track->zone)->name;
    if (track->quantity != PROFILE_NONE)
        return PROFILE_ROW(profile->quantities, quantity, track->quantity)->name;
    if (track->probe != PROFILE_NONE)
        return PROFILE_ROW(profile->probes, probe, track->probe)->name;
    return track->kind == TRACK_WAITS ? "[waits]" : "[samples]";
}

double timeline_event_count(const struct profile *profile)
{
    double count = 0;
    for (guint i = 0; i < profile->chunks->len; i++)
        count += (double)PROFILE_ROW(profile->chunks, chunk, i)->n;
    return count;
}

static int by_events(const void *first, const void *second)
{
    const struct timeline_gap *a = first, *b = second;
    return compare_descending(a->events, b->events);
}

GArray *timeline_gaps(const struct profile *profile)
{
    GArray *gaps = g_array_new(false, false, sizeof(struct timeline_gap));
    g_auto(Interner) names = { 0 };
    for (guint i = 0; i < profile->tracks->len; i++) {
        const struct track *track = PROFILE_ROW(profile->tracks, track, i);
        if (!track->dropped)
            continue;
        const char *name = timeline_name(profile, track);
        int32_t row = interner_row(&names, (uintptr_t)name);
        if (row == (int32_t)gaps->len)
            profile_add(gaps, &(struct timeline_gap){ name, 0, NAN });
        struct timeline_gap *gap = PROFILE_ROW(gaps, timeline_gap, row);
        gap->events += (double)track->dropped;
        gap->from_s = fmin(gap->from_s, track->dropped_from_s);
    }
    g_array_sort(gaps, by_events);
    return gaps;
}

/* Each rank counts from its own start. */
static double start_of_rank_s(const struct profile *profile, int32_t thread)
{
    const struct process *process = profile_process_of(profile, thread);
    return fmax(process->recorded_unix_s -
                    PROFILE_ROW(profile->runs, run, process->run)->started_unix_s,
                0);
}

/* A span may have begun before a window opened. */
static int64_t to_ns(double seconds)
{
    return llround(fmin(fmax(seconds * 1e9, 0), LATEST_NS));
}

int64_t timeline_time_ns(const struct profile *profile, int32_t thread, double seconds)
{
    return to_ns(start_of_rank_s(profile, thread) + fmax(seconds, 0));
}

static bool add_spans(const struct profile *profile, const struct chunk *chunk, GArray *spans,
                      GError **err)
{
    const struct track *track = PROFILE_ROW(profile->tracks, track, chunk->track);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    if (!events_unpack(chunk, events, err))
        return false;
    if (spans->len + events->len > MAX_LANE_EVENTS)
        return fail(err,
                    "one of its threads has more than %d million events of a kind; record "
                    "with a lower --timeline-limit",
                    MAX_LANE_EVENTS / 1000000);
    double start_s = start_of_rank_s(profile, track->thread);
    for (guint i = 0; i < events->len; i++) {
        struct event event = g_array_index(events, struct event, i);
        bool is_value = track->kind == TRACK_VALUES;
        double start_ticks = (double)event.end - (is_value ? 0 : (double)event.amount);
        struct span span = {
            .start_ns = to_ns(start_s + start_ticks * track->tick_s),
            .end_ns = to_ns(start_s + (double)event.end * track->tick_s),
            .value = is_value ? events_value_of(event.amount) : NAN,
            .track = chunk->track,
            .is_wait = track->kind == TRACK_WAITS,
        };
        span.recorded_ns = span.end_ns - span.start_ns;
        g_array_append_val(spans, span);
    }
    return true;
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int outer_first(const void *first, const void *second)
{
    const struct span *a = first, *b = second;
    return a->start_ns != b->start_ns ? compare(a->start_ns, b->start_ns)
                                      : compare(b->end_ns, a->end_ns);
}

/* A sample was taken exactly at its end, while both ends of a wait are estimates. */
static int64_t surest_ns(const struct span *span)
{
    return span->is_wait ? (span->start_ns + span->end_ns) / 2 : span->end_ns;
}

static int by_surest(const void *first, const void *second)
{
    return compare(surest_ns(first), surest_ns(second));
}

/* Trims samples and waits so that they do not overlap. Some of the CPU time that a sample stands
 * for may have come before a wait. */
static void lay_end_to_end(GArray *spans)
{
    g_array_sort(spans, by_surest);
    for (guint i = 1; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct span, i), *before = span - 1;
        before->end_ns = CLAMP(span->end_ns, before->start_ns, before->end_ns);
        span->start_ns = MAX(span->start_ns, before->end_ns);
        span->end_ns = MAX(span->end_ns, span->start_ns);
    }
}

/* Sorts the spans and marks those that do not nest, as with coroutines or zones that are ended
 * explicitly. */
static void nest(GArray *spans)
{
    g_array_sort(spans, outer_first);
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct span, i);
        while (ends->len && g_array_index(ends, int64_t, ends->len - 1) <= span->start_ns)
            g_array_set_size(ends, ends->len - 1);
        span->is_astray = ends->len && g_array_index(ends, int64_t, ends->len - 1) < span->end_ns;
        if (!span->is_astray)
            g_array_append_val(ends, span->end_ns);
    }
}

/* Returns a key that is equal for the chunks of one lane of one thread or GPU stream. */
static int64_t lane_key(const struct profile *profile, const struct chunk *chunk)
{
    const struct track *track = PROFILE_ROW(profile->tracks, track, chunk->track);
    enum lane lane = lane_of(profile, track);
    const struct gpu_activity *work = activity_of(profile, track);
    int64_t owner = lane == LANE_STREAM ? (int64_t)((uint32_t)work->device % (1 << 24)) << 32 |
                                              (uint32_t)work->stream
                                        : track->thread;
    return (int64_t)lane << LANE_SHIFT | owner;
}

static int by_lane_key(const void *a, const void *b, void *profile)
{
    return compare(lane_key(profile, a), lane_key(profile, b));
}

bool timeline_visit(const struct profile *profile, lane_visitor *visit, void *context, GError **err)
{
    g_autoptr(GArray) chunks = g_array_copy(profile->chunks);
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct span));
    g_array_sort_with_data(chunks, by_lane_key, (void *)profile);
    for (guint i = 0; i < chunks->len; i++) {
        const struct chunk *chunk = PROFILE_ROW(chunks, chunk, i);
        if (!add_spans(profile, chunk, spans, err))
            return false;
        int64_t key = lane_key(profile, chunk);
        if (i + 1 < chunks->len && lane_key(profile, chunk + 1) == key)
            continue;
        enum lane lane = (enum lane)(key >> LANE_SHIFT);
        if (lane == LANE_STACKS)
            lay_end_to_end(spans);
        else
            nest(spans);
        visit(context, PROFILE_ROW(profile->tracks, track, chunk->track)->thread, lane, spans);
        g_array_set_size(spans, 0);
    }
    return true;
}
