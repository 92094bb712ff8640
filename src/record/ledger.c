#include "record/ledger.h"

enum { MAX_NOTES_PER_TOPIC = 3 };

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){
        .threads = g_array_new(false, false, sizeof(struct thread)),
        .costs = g_array_new(false, false, sizeof(struct cost)),
        .counts = g_array_new(false, false, sizeof(struct count)),
        .arcs = g_array_new(false, false, sizeof(struct arc)),
        .timings = g_array_new(false, false, sizeof(struct timing)),
        .buckets = g_array_new(false, false, sizeof(struct bucket)),
        .notes = g_array_new(false, false, sizeof(struct note)),
    };
}

#define TABLES(ledger)                                                                             \
    {                                                                                              \
        &(ledger)->threads, &(ledger)->costs, &(ledger)->counts, &(ledger)->arcs,                  \
            &(ledger)->timings, &(ledger)->buckets, &(ledger)->notes, NULL                         \
    }

void ledger_clear(struct ledger *ledger)
{
    GArray **tables[] = TABLES(ledger);
    for (size_t i = 0; tables[i]; i++)
        g_array_unref(*tables[i]);
}

struct ledger ledger_copy(const struct ledger *ledger)
{
    struct ledger copy = *ledger;
    GArray **tables[] = TABLES(&copy);
    for (size_t i = 0; tables[i]; i++)
        *tables[i] = g_array_copy(*tables[i]);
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
