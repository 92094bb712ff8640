#include "cli/manual.h"

#include "base/atomic_file.h"
#include "cli/help.h"

#include <string.h>

#define BOLD "\\fB"
#define ITALIC "\\fI"
#define ROMAN "\\fR"

/* Prints `text` with roff escapes. Without them, hyphens and quotes would be typeset as characters
 * that a shell does not accept. */
static void put(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    for (const char *c = text; *c; c++) {
        const char *escape = *c == '-'    ? "\\-"
                             : *c == '\'' ? "\\(aq"
                             : *c == '\\' ? "\\e"
                             : *c == '~'  ? "\\(ti"
                                          : NULL;
        if (escape)
            fputs(escape, out);
        else
            fputc(*c, out);
    }
    fputs(after, out);
}

/* Prints one word on each line, which roff joins. A leading dot is escaped, since it would start a
 * request. */
static void put_prose(FILE *out, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    for (char **word = words; *word; word++)
        if (**word)
            put(out, **word == '.' ? "\\&" : "", *word, "\n");
}

static void put_title(FILE *out, const char *name, const char *purpose)
{
    const char *epoch = g_getenv("SOURCE_DATE_EPOCH");
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(
        epoch ? g_ascii_strtoll(epoch, NULL, 10) : g_get_real_time() / G_USEC_PER_SEC);
    g_autofree char *date = g_date_time_format(now, "%F"), *title = g_ascii_strup(name, -1);
    fprintf(out, ".TH %s 1 %s \"tare " TARE_VERSION "\"\n.nh\n.ad l\n.SH NAME\n", title, date);
    put(out, "", name, " \\- ");
    put(out, "", purpose, "\n");
}

static void put_paragraphs(FILE *out, const struct help *help)
{
    fputs(".SH DESCRIPTION\n", out);
    const char *separator = "";
    for (guint i = 0; i < help->blocks->len; i++) {
        const char *prose = HELP_ITEM(help->blocks, help_block, i)->prose;
        if (!prose)
            continue;
        fputs(separator, out);
        put_prose(out, prose);
        separator = ".PP\n";
    }
}

static void put_options(FILE *out, const struct help *help)
{
    fputs(".SH OPTIONS\n", out);
    for (guint i = 0; i < help->options->len; i++) {
        const struct help_option *option = HELP_ITEM(help->options, help_option, i);
        fputs(".TP\n", out);
        if (option->letter)
            fprintf(out, BOLD "\\-%c" ROMAN ", ", option->letter);
        put(out, BOLD, option->name, ROMAN);
        if (option->value)
            put(out, " " ITALIC, option->value, ROMAN);
        fputc('\n', out);
        put_prose(out, option->text);
    }
}

static void put_tables(FILE *out, const struct help *help)
{
    for (guint i = 0; i < help->blocks->len; i++) {
        const struct help_block *block = HELP_ITEM(help->blocks, help_block, i);
        if (!block->heading)
            continue;
        g_autofree char *heading = g_ascii_strup(block->heading, -1);
        put(out, ".SH ", help_is_examples(block) ? "EXAMPLES" : heading, "\n");
        for (guint j = 0; j < block->rows->len; j++) {
            const struct help_row *row = HELP_ITEM(block->rows, help_row, j);
            put(out, ".TP\n" BOLD, row->term, ROMAN "\n");
            put_prose(out, row->text);
        }
    }
}

static bool write_command(const char *folder, const struct command *command, GError **err)
{
    g_autoptr(Help) help = help_of(command, err);
    g_autofree char *name = g_strconcat("tare-", command->name, NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.1", folder, name);
    g_auto(AtomicFile) page = { 0 };
    if (!help || !atomic_file_open(&page, path, err))
        return false;
    put_title(page.file, name, command->purpose);
    put(page.file, ".SH SYNOPSIS\n.B tare ", command->name, "\n[OPTION...]");
    put(page.file, *help->operands ? " " : "", help->operands, "\n");
    put_paragraphs(page.file, help);
    put_options(page.file, help);
    put_tables(page.file, help);
    fputs(".SH SEE ALSO\n.BR tare (1)\n", page.file);
    return atomic_file_commit(&page, err);
}

static void put_commands(FILE *out, const struct command *commands, size_t count)
{
    fputs(".SH COMMANDS\n", out);
    for (const struct command *command = commands; command < commands + count; command++) {
        put(out, ".TP\n" BOLD "tare ", command->name, ROMAN);
        put(out, *command->arguments ? " " : "", command->arguments, "\n");
        put_prose(out, command->purpose);
    }
}

bool manual_write(const char *folder, const char *overview, const struct command *commands,
                  size_t count, GError **err)
{
    for (size_t i = 0; i < count; i++)
        if (!write_command(folder, &commands[i], err))
            return false;

    g_autoptr(Help) help = help_parse(overview);
    g_autofree char *path = g_build_filename(folder, "tare.1", NULL);
    g_auto(AtomicFile) page = { 0 };
    if (!atomic_file_open(&page, path, err))
        return false;
    put_title(page.file, "tare", "a profiler for C, C++ and CUDA programs");
    fputs(".SH SYNOPSIS\n.B tare\nCOMMAND [ARG...]\n.br\n.B tare \\-\\-version\n", page.file);
    put_paragraphs(page.file, help);
    put_commands(page.file, commands, count);
    put_tables(page.file, help);
    fputs(".SH SEE ALSO\n", page.file);
    for (size_t i = 0; i < count; i++)
        put(page.file, ".BR tare\\-", commands[i].name, i + 1 < count ? " (1),\n" : " (1)\n");
    fputs(".PP\nThe whole manual is in\n.IR share/doc/tare ,\nunder the prefix that tare is "
          "installed in.\n",
          page.file);
    return atomic_file_commit(&page, err);
}
