#include "record/collect/raw_profile.h"

#include "profile/schema.h"
#include "record/target/procfs.h"

enum { MAX_NOTES_PER_TOPIC = 3 };

void raw_profile_init(struct raw_profile *raw)
{
    *raw = (struct raw_profile){
        .rows = profile_new(),
        .tick_sampled = g_array_new(false, false, sizeof(struct tick_sampled)),
        .unseen_exits = g_array_new(false, false, sizeof(struct unseen_exit)),
    };
    profile_measure(raw->rows, MEASURE_CPU);
    if (!procfs_has_schedstat()) {
        /* The other parts of wall time are unknown, so this one has to stand alone. */
        PROFILE_ROW(raw->rows->measures, measure, RAW_MEASURE_CPU)->part_of = NULL;
        return;
    }
    profile_measure(raw->rows, MEASURE_RUNNABLE);
    profile_measure(raw->rows, MEASURE_BLOCKED);
}

void raw_profile_clear(struct raw_profile *raw)
{
    profile_free(raw->rows);
    g_array_unref(raw->tick_sampled);
    g_array_unref(raw->unseen_exits);
}

struct raw_profile raw_profile_copy(const struct raw_profile *raw)
{
    struct raw_profile copy = *raw;
    copy.rows = profile_new();
    for (const struct schema_table *table = schema_tables; table->name; table++) {
        const GArray *rows = schema_rows(raw->rows, table->offset);
        g_array_append_vals(schema_rows(copy.rows, table->offset), rows->data, rows->len);
    }
    copy.tick_sampled = g_array_copy(raw->tick_sampled);
    copy.unseen_exits = g_array_copy(raw->unseen_exits);
    return copy;
}

void raw_profile_add_arc(struct raw_profile *raw, int32_t caller, uint32_t callee, uint64_t calls)
{
    struct arc arc = { .thread = (int32_t)raw->rows->threads->len,
                       .caller = caller,
                       .callee = (int32_t)callee,
                       .calls = (int64_t)calls };
    g_array_append_val(raw->rows->arcs, arc);
}

void raw_profile_note(struct raw_profile *raw, const char *topic, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    int same_topic = 0;
    for (guint i = 0; i < raw->rows->notes->len; i++) {
        const struct note *note = &g_array_index(raw->rows->notes, struct note, i);
        if (g_str_equal(note->topic, topic) &&
            (++same_topic == MAX_NOTES_PER_TOPIC || g_str_equal(note->text, text)))
            return;
    }
    struct note note = { topic, g_intern_string(text) };
    g_array_append_val(raw->rows->notes, note);
}
