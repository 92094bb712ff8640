#include "report/table/table_output.h"
#include "report/text/text.h"

#include <math.h>
#include <string.h>

enum { USUAL_LINE_BYTES = 500 };

/* Whether a spreadsheet would run a cell that starts with this text. Quotes and leading spaces do
 * not stop it, and in East Asian locales the full-width signs work too. */
static bool starts_formula(const char *text)
{
    static const char *const signs[] = { "=", "+", "-", "@", "＝", "＋", "－", "＠" };
    text += strspn(text, " \"");
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(text, signs[i]))
            return true;
    return false;
}

/* Control characters are escaped wherever the output goes, since a file or a pipe is likely to end
 * up on a terminal too. */
void csv_append_text(GString *line, const char *text, G_GNUC_UNUSED bool terminal)
{
    g_autofree char *safe = text_escape(text);
    if (!starts_formula(safe) && !strpbrk(safe, ",\";")) {
        g_string_append(line, safe);
        return;
    }
    g_string_append_c(line, '"');
    for (const char *at = safe; *at; at++) {
        /* Where the list separator is a semicolon, a spreadsheet starts a new cell after one. */
        if ((at == safe || at[-1] == ';') && starts_formula(at))
            g_string_append_c(line, '\'');
        if (*at == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *at);
    }
    g_string_append_c(line, '"');
}

/* Prints one record, or the header if `entry` is NULL. */
static void print_record(FILE *out, const struct table *table, const struct entry *entry,
                         bool terminal)
{
    g_autoptr(GString) line = g_string_sized_new(USUAL_LINE_BYTES);
    for (const struct column *column = table->view->columns; column_exists(column); column++) {
        if (!column->key)
            continue;
        struct cell cell =
            entry ? table_cell(table, entry, column) : (struct cell){ column->key, NAN };
        if (cell.text)
            csv_append_text(line, cell.text, terminal);
        else
            format_append_number(line, column, cell.number);
        g_string_append_c(line, ',');
    }
    g_string_append(g_string_truncate(line, line->len - 1), "\r\n");
    fwrite(line->str, 1, line->len, out);
}

void csv_print(FILE *out, const struct table *table)
{
    bool terminal = style_for(out).terminal;
    print_record(out, table, NULL, terminal);
    for (unsigned i = 0; i < table->shown && !ferror(out); i++)
        print_record(out, table, table_entry(table, i), terminal);
}
