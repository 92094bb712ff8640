#include "record/collect/raw_profile.h"

enum { MAX_NOTES_PER_TOPIC = 3 };

#define TABLE(table, row) offsetof(struct raw_profile, table), sizeof(struct row)
static const struct {
    size_t offset, row_size;
} tables[] = {
    { TABLE(threads, thread) },
    { TABLE(costs, cost) },
    { TABLE(counts, count) },
    { TABLE(arcs, arc) },
    { TABLE(timings, timing) },
    { TABLE(buckets, bucket) },
    { TABLE(notes, note) },
    { TABLE(zone_costs, zone_cost) },
    { TABLE(zone_times, zone_time) },
    { TABLE(zone_buckets, bucket) },
    { TABLE(probe_hits, probe_hits) },
    { TABLE(observations, observation) },
    { TABLE(gpu_devices, gpu_device) },
    { TABLE(gpu_activities, gpu_activity) },
    { TABLE(gpu_buckets, bucket) },
    { TABLE(tracks, track) },
    { TABLE(chunks, chunk) },
    { TABLE(tick_sampled, tick_sampled) },
    { TABLE(unseen_exits, unseen_exit) },
};

enum { BLOB_BLOCK_BYTES = 4096 };

static GArray **table_at(struct raw_profile *raw, size_t i)
{
    return G_STRUCT_MEMBER_P(raw, tables[i].offset);
}

void raw_profile_init(struct raw_profile *raw)
{
    *raw = (struct raw_profile){ .blobs = g_string_chunk_new(BLOB_BLOCK_BYTES) };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *table_at(raw, i) = g_array_new(false, false, tables[i].row_size);
}

void raw_profile_clear(struct raw_profile *raw)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(*table_at(raw, i));
    g_string_chunk_free(raw->blobs);
}

struct raw_profile raw_profile_copy(const struct raw_profile *raw)
{
    struct raw_profile copy = *raw;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *table_at(&copy, i) = g_array_copy(*table_at(&copy, i));
    copy.blobs = g_string_chunk_new(BLOB_BLOCK_BYTES);
    return copy;
}

void raw_profile_add_arc(struct raw_profile *raw, int32_t caller, uint32_t callee, uint64_t calls)
{
    struct arc arc = { (int32_t)raw->threads->len, caller, (int32_t)callee, (int64_t)calls };
    g_array_append_val(raw->arcs, arc);
}

void raw_profile_note(struct raw_profile *raw, const char *topic, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    int same_topic = 0;
    for (guint i = 0; i < raw->notes->len; i++) {
        const struct note *note = &g_array_index(raw->notes, struct note, i);
        if (g_str_equal(note->topic, topic) &&
            (++same_topic == MAX_NOTES_PER_TOPIC || g_str_equal(note->text, text)))
            return;
    }
    struct note note = { topic, g_intern_string(text) };
    g_array_append_val(raw->notes, note);
}
