#include "record/repeated_notes.h"

#include <string.h>

/* Returns the note's topic and text, with # for each number that starts a word. */
static char *without_figures(const struct note *note)
{
    GString *shape = g_string_new(note->topic);
    bool starts_word = true;
    for (const char *at = note->text; *at;) {
        size_t length = starts_word && g_ascii_isdigit(*at) ? strspn(at, "0123456789.,") : 0;
        bool is_figure = length > 0 && !g_ascii_isalpha(at[length]);
        g_string_append_c(shape, is_figure ? '#' : *at);
        starts_word = *at == ' ' || *at == '(';
        at += is_figure ? length : 1;
    }
    return g_string_free(shape, false);
}

void drop_repeated_notes(struct profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;
    for (guint i = 0; i < profile->notes->len; i++) {
        struct note note = *PROFILE_ROW(profile->notes, note, i);
        if (g_hash_table_add(seen, without_figures(&note)))
            *PROFILE_ROW(profile->notes, note, kept++) = note;
    }
    g_array_set_size(profile->notes, kept);
}
