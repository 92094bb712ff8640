#include "report/text/doc_writer.h"

#include <string.h>

enum { CODE_WIDTH = 100 };

struct writeup writeup_begin(FILE *out, bool is_markdown)
{
    return (struct writeup){ out, style_for(out), is_markdown, .has_begun = false };
}

static void begin_block(struct writeup *writeup)
{
    if (writeup->has_begun)
        fputc('\n', writeup->out);
    writeup->has_begun = true;
}

static void print_markdown_text(FILE *out, const char *text)
{
    g_autofree char *safe = text_escape(text);
    for (const char *at = safe; *at; at++)
        fprintf(out, "%s%c", strchr("\\`*_[]<>|&~$#@", *at) ? "\\" : "", *at);
}

/* A code span shields everything but its own end and a table's bars. */
static void print_markdown_code(FILE *out, const char *text)
{
    g_autofree char *safe = text_escape(text);
    g_autofree char *shorter = text_shorten(safe, CODE_WIDTH);
    fputc('`', out);
    for (const char *at = shorter; *at; at++) {
        if (*at == '`' || (*at == '\\' && at[1] == '|'))
            fprintf(out, "\\x%02x", *at);
        else
            fprintf(out, "%s%c", *at == '|' ? "\\" : "", *at);
    }
    fputc('`', out);
}

static void print_sentences(struct writeup *writeup, const char *text, const char *before,
                            const char *after)
{
    if (!writeup->is_markdown) {
        text_print_wrapped(writeup->out, &writeup->style, text);
        return;
    }
    fputs(before, writeup->out);
    print_markdown_text(writeup->out, text);
    fprintf(writeup->out, "%s\n", after);
}

void writeup_lead(struct writeup *writeup, char *text)
{
    bool is_bold = writeup->style.color && !writeup->is_markdown;
    begin_block(writeup);
    fputs(is_bold ? "\033[1m" : "", writeup->out);
    print_sentences(writeup, text, "**", "**");
    fputs(is_bold ? "\033[0m" : "", writeup->out);
    g_free(text);
}

void writeup_paragraph(struct writeup *writeup, char *text)
{
    begin_block(writeup);
    print_sentences(writeup, text, "", "");
    g_free(text);
}

void writeup_list(struct writeup *writeup, const GPtrArray *sentences)
{
    if (sentences->len)
        begin_block(writeup);
    for (guint i = 0; i < sentences->len; i++)
        print_sentences(writeup, sentences->pdata[i], "- ", "");
}

static bool says_something(const char *cell)
{
    return cell && cell[strspn(cell, " ")] && strcmp(cell, "-") != 0;
}

static void print_markdown_table(FILE *out, const struct writeup_column *columns, guint count,
                                 const GPtrArray *cells)
{
    g_autofree bool *is_used = g_new0(bool, count);
    for (guint i = 0; i < cells->len; i++)
        is_used[i % count] |= says_something(cells->pdata[i]);
    g_autoptr(GString) rule = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        if (!is_used[i])
            continue;
        fputs("| ", out);
        print_markdown_text(out, columns[i].grid.heading);
        fputc(' ', out);
        g_string_append(rule, columns[i].grid.left ? "|:--" : "|--:");
    }
    fprintf(out, "|\n%s|\n", rule->str);
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        if (is_used[i % count]) {
            fputs("| ", out);
            if (columns[i % count].is_code && says_something(cell))
                print_markdown_code(out, cell);
            else if (cell)
                print_markdown_text(out, cell);
            fputc(' ', out);
        }
        if (i % count == count - 1)
            fputs("|\n", out);
    }
}

void writeup_table(struct writeup *writeup, const struct writeup_column *columns, guint count,
                   const GPtrArray *cells)
{
    begin_block(writeup);
    if (writeup->is_markdown) {
        print_markdown_table(writeup->out, columns, count, cells);
        return;
    }
    g_autoptr(Grid) grid = grid_new();
    for (guint i = 0; i < count; i++)
        grid_add_column(grid, columns[i].grid);
    for (guint i = 0; i < cells->len; i++)
        grid_take(grid, g_strdup(cells->pdata[i]));
    grid_print(grid, writeup->out, &writeup->style);
}
