/* The timeline as Chrome's trace events, which Perfetto reads. Slices on one tid must nest, so each
 * of a thread's lanes gets a tid of its own. */
#include "analysis/events/flame_chart.h"
#include "base/fail.h"
#include "formats/formats.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { LANE_TID_STEP = 10000000 }; /* Larger than any tid that the kernel assigns. */

struct writer {
    FILE *out;
    const struct profile *profile;
    GHashTable *encoded; /* Maps a text's address to its JSON encoding. */
    int32_t pid, tid;
    int64_t events;
};

static const char *encode(struct writer *writer, const char *text)
{
    char *encoded = g_hash_table_lookup(writer->encoded, text);
    if (!encoded) {
        json_t *value = json_string(text ? text : "?");
        encoded = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        json_decref(value);
        g_hash_table_insert(writer->encoded, (void *)text, encoded);
    }
    return encoded;
}

static void begin_event(struct writer *writer, char phase, const char *name)
{
    fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"name\":%s,\"pid\":%d,\"tid\":%d",
            writer->events++ ? "," : "", phase, encode(writer, name), writer->pid, writer->tid);
}

static void put_time(struct writer *writer, const char *key, int64_t ns)
{
    fprintf(writer->out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void put_name(struct writer *writer, const char *kind, const char *name, const char *suffix)
{
    const char *encoded = encode(writer, name);
    begin_event(writer, 'M', kind);
    fprintf(writer->out, ",\"args\":{\"name\":%.*s%s\"}}", (int)strlen(encoded) - 1, encoded,
            suffix);
}

static void end_slice(struct writer *writer, const char *category, bool is_unfinished)
{
    fprintf(writer->out, ",\"cat\":%s%s}", encode(writer, category),
            is_unfinished ? ",\"args\":{\"unfinished\":true}" : "");
}

static void put_slice(struct writer *writer, const char *name, const char *category,
                      const struct span *span, bool is_unfinished)
{
    if (!span->is_astray) {
        begin_event(writer, 'X', name);
        put_time(writer, "ts", span->start_ns);
        put_time(writer, "dur", span->end_ns - span->start_ns);
        end_slice(writer, category, is_unfinished);
        return;
    }
    int64_t id = writer->events;
    for (const char *phase = "be"; *phase; phase++) {
        begin_event(writer, *phase, name);
        put_time(writer, "ts", *phase == 'b' ? span->start_ns : span->end_ns);
        fprintf(writer->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", id);
        end_slice(writer, category, is_unfinished);
    }
}

static const struct gpu_activity *activity_of(const struct writer *writer, const struct span *span)
{
    const struct track *track = PROFILE_ROW(writer->profile->tracks, track, span->track);
    return PROFILE_ROW(writer->profile->gpu_activities, gpu_activity, track->activity);
}

static int32_t stream_tid(const struct gpu_activity *work)
{
    enum { DEVICES = 10000, STREAMS = 100000 };
    return LANE_STREAM * LANE_TID_STEP + work->device % DEVICES * STREAMS +
           (int32_t)(((uint32_t)work->stream + 1) % STREAMS);
}

static void name_stream(struct writer *writer, const struct gpu_activity *work)
{
    const struct gpu_device *device =
        PROFILE_ROW(writer->profile->gpu_devices, gpu_device, work->device);
    g_autofree char *suffix =
        g_strdup_printf(" device %d, stream %d", device->number, work->stream);
    writer->tid = stream_tid(work);
    put_name(writer, "thread_name", device->interface, suffix);
}

/* Draws an arrow from a launch to its GPU work. Each end attaches to the slice that is open at
 * its time, so those must be written first. */
static void put_arrow(struct writer *writer, const struct span *span, int32_t launcher_tid)
{
    int64_t id = writer->events;
    for (const char *phase = "sf"; *phase; phase++) {
        writer->tid = *phase == 's' ? launcher_tid : stream_tid(activity_of(writer, span));
        begin_event(writer, *phase, "launch");
        put_time(writer, "ts", *phase == 's' ? span->start_ns : span->end_ns);
        fprintf(writer->out, ",\"cat\":\"gpu\",\"bp\":\"e\",\"id\":%" PRId64 "}", id);
    }
}

static void put_span(struct writer *writer, const struct span *span)
{
    const struct track *track = PROFILE_ROW(writer->profile->tracks, track, span->track);
    const char *name = timeline_name(writer->profile, track);
    if (track->kind == TRACK_PROBES) {
        begin_event(writer, 'i', name);
        put_time(writer, "ts", span->end_ns);
        fputs(",\"s\":\"t\",\"cat\":\"probe\"}", writer->out);
    } else if (track->kind != TRACK_VALUES) {
        const char *group = track->zone == PROFILE_NONE
                                ? "call"
                                : PROFILE_ROW(writer->profile->zones, zone, track->zone)->group;
        if (track->activity != PROFILE_NONE)
            group = gpu_kind_names[activity_of(writer, span)->kind];
        put_slice(writer, name, group ? group : "zone", span, track->is_unfinished);
    } else if (isfinite(span->value)) {
        begin_event(writer, 'C', name);
        put_time(writer, "ts", span->end_ns);
        fprintf(writer->out, ",\"args\":{\"value\":%.17g}}", span->value);
    }
}

static void put_frame(void *context, const char *name, const struct span *span)
{
    put_slice(context, name, span->is_wait ? "wait" : "sample", span, false);
}

static void put_lane(void *context, int32_t number, enum lane lane, const GArray *spans)
{
    static const char *const suffixes[LANE_COUNT] = { [LANE_STACKS] = "",
                                                      [LANE_ZONES] = " (zones)",
                                                      [LANE_CALLS] = " (timed calls)",
                                                      [LANE_GPU_CALLS] = " (GPU calls)" };
    struct writer *writer = context;
    const struct thread *thread = PROFILE_ROW(writer->profile->threads, thread, number);
    const struct process *process = profile_process_of(writer->profile, number);
    /* Pids and tids repeat across hosts and runs, so there the row numbers are used instead. */
    bool are_ids_shared = process->host || process->run > 0;
    int32_t tid = (are_ids_shared ? number + 1 : thread->tid) % LANE_TID_STEP;
    writer->pid = are_ids_shared ? thread->process + 1 : process->pid;
    writer->tid = tid + (suffixes[lane] ? (int32_t)lane * LANE_TID_STEP : 0);
    g_autofree char *rank = g_strdup_printf(" (rank %d)", process->rank);
    put_name(writer, "process_name", process->name, process->rank == PROFILE_NONE ? "" : rank);
    if (suffixes[lane])
        put_name(writer, "thread_name", thread->name, suffixes[lane]);
    if (lane == LANE_STREAM && spans->len)
        name_stream(writer, activity_of(writer, &g_array_index(spans, struct span, 0)));
    if (lane == LANE_STACKS)
        flame_chart(writer->profile, spans, put_frame, writer);
    for (guint i = 0; lane != LANE_STACKS && i < spans->len && !ferror(writer->out); i++) {
        const struct span *span = &g_array_index(spans, struct span, i);
        if (lane == LANE_LAUNCHES)
            put_arrow(writer, span, tid + LANE_GPU_CALLS * LANE_TID_STEP);
        else
            put_span(writer, span);
    }
}

bool perfetto_write(FILE *out, const struct scope *scope, GError **err)
{
    const struct profile *profile = scope->profile;
    if (scope->selection.thread || scope->selection.rank != PROFILE_NONE)
        return fail(err, "a timeline has every thread; choose among them in the viewer");
    if (profile->tracks->len == 0)
        return fail(err, "it has no timeline; record one with 'tare run --timeline'");
    g_autoptr(GHashTable) encoded = g_hash_table_new_full(NULL, NULL, NULL, free);
    struct writer writer = { out, profile, .encoded = encoded };
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    if (!timeline_visit(profile, put_lane, &writer, err))
        return false;
    fputs("]}\n", out);
    return true;
}
