#include "cli/help.h"

#include "base/fail.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void row_clear(void *item)
{
    struct help_row *row = item;
    g_free(row->term);
    g_free(row->text);
}

static void block_clear(void *item)
{
    struct help_block *block = item;
    g_free(block->prose);
    g_free(block->heading);
    g_array_unref(block->rows);
}

static void option_clear(void *item)
{
    struct help_option *option = item;
    g_free(option->name);
    g_free(option->value);
    g_free(option->text);
}

static GArray *array_new(size_t item_bytes, GDestroyNotify clear)
{
    GArray *array = g_array_new(false, true, item_bytes);
    g_array_set_clear_func(array, clear);
    return array;
}

void help_free(struct help *help)
{
    g_free(help->operands);
    g_array_unref(help->options);
    g_array_unref(help->blocks);
    g_free(help);
}

bool help_is_examples(const struct help_block *block)
{
    return block->heading && g_str_has_prefix(block->heading, "Example");
}

static struct help_row split_row(const char *line, const char *gap)
{
    const char *end = strstr(line, gap) ? strstr(line, gap) : strchr(line, '\0');
    return (struct help_row){ g_strndup(line, end - line), g_strchug(g_strdup(end)) };
}

/* Parses a line such as "-o, --output=PATH    Save here". */
static void add_option(struct help *help, const char *line)
{
    bool has_letter = line[1] != '-';
    struct help_row row = split_row(strstr(line, "--"), " ");
    char *equals = strchr(row.term, '=');
    if (equals)
        *equals = '\0';
    struct help_option option = { .letter = has_letter ? line[1] : '\0',
                                  .name = row.term,
                                  .value = equals ? g_strdup(equals + 1) : NULL,
                                  .text = row.text };
    g_array_append_val(help->options, option);
}

static void add_rows(struct help *help, const char *heading, char **lines, size_t count)
{
    struct help_block block = { .heading = g_strndup(heading, strcspn(heading, ":")),
                                .rows = array_new(sizeof(struct help_row), row_clear) };
    for (size_t i = 0; i < count; i++) {
        const char *line = g_strchug(lines[i]);
        if (g_str_equal(block.heading, "Usage")) {
            /* GLib ends "[OPTION" with an ellipsis or a question mark, by the locale. */
            const char *options = strstr(line, "[OPTION");
            if (options && !help->operands)
                help->operands = g_strchug(g_strdup(strchr(options, ']') + 1));
        } else if (g_str_has_suffix(block.heading, "Options")) {
            add_option(help, line);
        } else {
            struct help_row row = split_row(line, help_is_examples(&block) ? "  " : " ");
            g_array_append_val(block.rows, row);
        }
    }
    if (block.rows->len)
        g_array_append_val(help->blocks, block);
    else
        block_clear(&block);
}

static size_t count_indented(char **lines)
{
    size_t count = 0;
    while (lines[count] && lines[count][0] == ' ')
        count++;
    return count;
}

static void end_paragraph(struct help *help, GString *prose)
{
    if (prose->len == 0)
        return;
    struct help_block block = { .prose = g_strchomp(g_strdup(prose->str)),
                                .rows = array_new(sizeof(struct help_row), row_clear) };
    g_array_append_val(help->blocks, block);
    g_string_truncate(prose, 0);
}

struct help *help_parse(const char *text)
{
    struct help *help = g_new0(struct help, 1);
    help->options = array_new(sizeof(struct help_option), option_clear);
    help->blocks = array_new(sizeof(struct help_block), block_clear);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autoptr(GString) prose = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        size_t row_count = g_str_has_suffix(*line, ":") ? count_indented(line + 1) : 0;
        if (row_count || !**line)
            end_paragraph(help, prose);
        else
            g_string_append_printf(prose, "%s ", *line);
        if (row_count)
            add_rows(help, *line, line + 1, row_count);
        line += row_count;
    }
    end_paragraph(help, prose);
    if (!help->operands)
        help->operands = g_strdup("");
    return help;
}

/* GLib exits once it has printed the help, so a child asks for it. */
struct help *help_of(const struct command *command, GError **err)
{
    int ends[2];
    fflush(NULL);
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        return fail_errno(err, "cannot ask for the help of '%s'", command->name);
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        command->run(2, (char *[]){ (char *)command->name, "--help", NULL }, NULL);
        _exit(EXIT_ERROR);
    }
    close(ends[1]);
    g_autoptr(GString) text = g_string_new(NULL);
    char part[BUFSIZ];
    for (ssize_t size_bytes; (size_bytes = read(ends[0], part, sizeof part)) > 0;)
        g_string_append_len(text, part, size_bytes);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return text->len ? help_parse(text->str) : fail(err, "'%s' has no --help", command->name);
}
