#include "record/ledger.h"

enum { MAX_NOTES_PER_TOPIC = 3 };

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){
        .threads = g_array_new(false, false, sizeof(struct thread)),
        .costs = g_array_new(false, false, sizeof(struct cost)),
        .counts = g_array_new(false, false, sizeof(struct count)),
        .notes = g_array_new(false, false, sizeof(struct note)),
    };
}

void ledger_clear(struct ledger *ledger)
{
    g_array_unref(ledger->threads);
    g_array_unref(ledger->costs);
    g_array_unref(ledger->counts);
    g_array_unref(ledger->notes);
}

struct ledger ledger_copy(const struct ledger *ledger)
{
    struct ledger copy = *ledger;
    copy.threads = g_array_copy(ledger->threads);
    copy.costs = g_array_copy(ledger->costs);
    copy.counts = g_array_copy(ledger->counts);
    copy.notes = g_array_copy(ledger->notes);
    return copy;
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
