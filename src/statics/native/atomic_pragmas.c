#include "statics/native/atomic_pragmas.h"

#include "base/interner.h"
#include "base/source_text.h"

#include <string.h>

struct atomic_pragmas {
    GRegex *directive;
    GHashTable *file_numbers; /* From 1. */
    struct interner lines;    /* Pairs of a file's number and a line that has the directive. */
};

struct atomic_pragmas *atomic_pragmas_new(void)
{
    struct atomic_pragmas *pragmas = g_new0(struct atomic_pragmas, 1);
    pragmas->directive =
        g_regex_new("^\\s*(#\\s*pragma\\s+|[!c*]\\$)omp\\s+atomic\\b[\\w\\s,]*\\bwrite\\b",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    pragmas->file_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return pragmas;
}

void atomic_pragmas_free(struct atomic_pragmas *pragmas)
{
    g_regex_unref(pragmas->directive);
    g_hash_table_unref(pragmas->file_numbers);
    interner_clear(&pragmas->lines);
    g_free(pragmas);
}

static guint read_file(struct atomic_pragmas *pragmas, const char *file)
{
    guint number = g_hash_table_size(pragmas->file_numbers) + 1;
    g_hash_table_insert(pragmas->file_numbers, g_strdup(file), GUINT_TO_POINTER(number));
    g_autofree char *text = source_text_read(file);
    char *rest = text;
    for (uint32_t line = 1; rest; line++)
        if (g_regex_match(pragmas->directive, strsep(&rest, "\n"), 0, NULL))
            interner_add(&pragmas->lines, interner_pair(number, line));
    return number;
}

/* GCC gives the store the directive's line, and Clang the statement's. */
bool atomic_pragmas_cover(struct atomic_pragmas *pragmas, const char *file, uint32_t line)
{
    if (!file)
        return false;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(pragmas->file_numbers, file));
    if (!number)
        number = read_file(pragmas, file);
    return interner_find(&pragmas->lines, interner_pair(number, line), &(uint32_t){ 0 }) ||
           interner_find(&pragmas->lines, interner_pair(number, line - 1), &(uint32_t){ 0 });
}
