#include "record/collect/raw_profile.h"

enum { MAX_NOTES_PER_TOPIC = 3 };

#define TABLE(table, row) offsetof(struct ledger, table), sizeof(struct row)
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

static GArray **table_at(struct ledger *ledger, size_t i)
{
    return G_STRUCT_MEMBER_P(ledger, tables[i].offset);
}

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){ .blobs = g_string_chunk_new(BLOB_BLOCK_BYTES) };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *table_at(ledger, i) = g_array_new(false, false, tables[i].row_size);
}

void ledger_clear(struct ledger *ledger)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(*table_at(ledger, i));
    g_string_chunk_free(ledger->blobs);
}

struct ledger ledger_copy(const struct ledger *ledger)
{
    struct ledger copy = *ledger;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *table_at(&copy, i) = g_array_copy(*table_at(&copy, i));
    copy.blobs = g_string_chunk_new(BLOB_BLOCK_BYTES);
    return copy;
}

void ledger_add_arc(struct ledger *ledger, int32_t caller, uint32_t callee, uint64_t calls)
{
    struct arc arc = { (int32_t)ledger->threads->len, caller, (int32_t)callee, (int64_t)calls };
    g_array_append_val(ledger->arcs, arc);
}

void ledger_note(struct ledger *ledger, const char *topic, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    int same_topic = 0;
    for (guint i = 0; i < ledger->notes->len; i++) {
        const struct note *note = &g_array_index(ledger->notes, struct note, i);
        if (g_str_equal(note->topic, topic) &&
            (++same_topic == MAX_NOTES_PER_TOPIC || g_str_equal(note->text, text)))
            return;
    }
    struct note note = { topic, g_intern_string(text) };
    g_array_append_val(ledger->notes, note);
}
