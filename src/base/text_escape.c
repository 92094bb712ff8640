#include "base/text_escape.h"

#include <glib.h>
#include <stdbool.h>

char *text_escape(const char *text)
{
    const char *end = text;
    while (g_ascii_isprint(*end))
        end++;
    /* This is the fast path. Nearly every name is plain ASCII, and a CSV file may have millions. */
    if (!*end)
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isprint(c) && (c == ' ' || !g_unichar_isspace(c)))
            g_string_append_unichar(safe, c);
        else
            g_string_append_printf(safe, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    }
    return g_string_free(safe, false);
}
