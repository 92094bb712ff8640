#include "report/formats.h"
#include "report/text.h"

#include <math.h>
#include <string.h>

static void print_text(FILE *out, const char *text, bool terminal)
{
    g_autofree char *escaped = terminal ? text_escape(text) : NULL;
    if (escaped)
        text = escaped;
    /* A spreadsheet would run such a cell as a formula, even in quotes or after spaces. */
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@\t\r\n", first);
    /* Some spreadsheets also split at semicolons and tabs. */
    bool quoted = is_formula || strpbrk(text, ",\"\r\n;\t");
    fputs(is_formula ? "\"'" : quoted ? "\"" : "", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputs(quoted ? "\"" : "", out);
}

static void print_cell(FILE *out, const struct column *column, struct cell cell, bool terminal)
{
    if (cell.text)
        print_text(out, cell.text, terminal);
    else if (column->type == COLUMN_FLAG)
        fputs(cell.number != 0 ? "true" : "false", out);
    else if (format_is_whole(column, cell.number))
        fprintf(out, "%.0f", cell.number);
    else if (!isnan(cell.number))
        fprintf(out, "%.*g", FORMAT_DIGITS, cell.number);
}

/* Without an entry, the header. */
static void print_record(FILE *out, const struct table *table, const struct entry *entry,
                         bool terminal)
{
    const char *separator = "";
    for (const struct column *column = table->view->columns; column_exists(column); column++) {
        if (!column->key)
            continue;
        fputs(separator, out);
        separator = ",";
        if (entry)
            print_cell(out, column, table_cell(table, entry, column), terminal);
        else
            fputs(column->key, out);
    }
    fputs("\r\n", out);
}

void csv_print(FILE *out, const struct table *table)
{
    bool terminal = style_for(out).terminal;
    print_record(out, table, NULL, terminal);
    for (unsigned i = 0; i < table->shown && !ferror(out); i++)
        print_record(out, table, table_entry(table, i), terminal);
}
