#include "report/formats.h"
#include "report/text.h"

#include <math.h>
#include <string.h>

enum { USUAL_LINE_BYTES = 500 };

void csv_append_text(GString *line, const char *text, bool terminal)
{
    g_autofree char *escaped = terminal ? text_escape(text) : NULL;
    if (escaped)
        text = escaped;
    /* A spreadsheet would run such a cell as a formula, even in quotes or after spaces. */
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@\t\r\n", first);
    /* Some spreadsheets also split at semicolons and tabs. */
    bool quoted = is_formula || strpbrk(text, ",\"\r\n;\t");
    if (!quoted) {
        g_string_append(line, text);
        return;
    }
    g_string_append(line, is_formula ? "\"'" : "\"");
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *text);
    }
    g_string_append_c(line, '"');
}

/* Without an entry, the header. */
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
