#include "formats/pasted_text.h"

#include "base/fail.h"
#include "formats/tokenizer.h"

#include <math.h>

enum { MAX_HEADING_BYTES = 200, MAX_PARTS = 100 };

/* A part, or one output of `time`. */
struct item {
    char *heading;
    int64_t line;
    double real_s, user_s, system_s;
};

struct pasted_text {
    struct reading *reading;
    char *heading;
    GArray *parts, *times;
    struct profile_builder *unwanted;
};

static GArray *items_new(void)
{
    return g_array_new(false, false, sizeof(struct item));
}

static struct item *item_at(const GArray *items, guint index)
{
    return &g_array_index(items, struct item, index);
}

static void items_free(GArray *items)
{
    for (guint i = 0; i < items->len; i++)
        g_free(item_at(items, i)->heading);
    g_array_unref(items);
}

struct pasted_text *pasted_text_new(struct reading *reading)
{
    return g_memdup2(&(struct pasted_text){ reading, NULL, items_new(), items_new(), NULL },
                     sizeof(struct pasted_text));
}

void pasted_text_free(struct pasted_text *pasted)
{
    items_free(pasted->parts);
    items_free(pasted->times);
    g_clear_pointer(&pasted->unwanted, builder_free);
    g_free(pasted->heading);
    g_free(pasted);
}

char *pasted_text_next_line(struct pasted_text *pasted)
{
    char *line = line_reader_next(pasted->reading->input);
    return line ? g_strstrip(line) : NULL;
}

int64_t pasted_text_line_number(const struct pasted_text *pasted)
{
    return line_reader_line_number(pasted->reading->input);
}

/* A Java class name may end in $ too, as in the folded stack "Foo$ 5", so a $ before a number or
 * after a semicolon is not a prompt. */
bool pasted_text_is_prompt(const char *line)
{
    line = tokenizer_skip_blanks(line);
    if (*line && strchr("$%>", *line) && (line[1] == ' ' || !line[1]))
        return true;
    for (const char *at = line; *(at += strcspn(at, ";$#%")) && *at != ';'; at++)
        if ((at[1] == ' ' || !at[1]) &&
            (*at == '$' ? !g_ascii_isdigit(*tokenizer_skip_blanks(at + 1))
                        : memchr(line, '@', (size_t)MIN(at - line, MAX_HEADING_BYTES)) != NULL))
            return true;
    return false;
}

bool pasted_text_is_ellipsis(const char *line)
{
    return (strstr(line, "..") || strstr(line, "…")) && !line[strspn(line, ". []()…")];
}

bool pasted_text_refuse_break(struct pasted_text *pasted, int64_t line, GError **err)
{
    pasted->reading->faulty_line = line;
    return fail(err,
                "this is not a row, but the table continues at line %" G_GINT64_FORMAT
                ": it is damaged, or the rest of a long line that was wrapped",
                pasted_text_line_number(pasted));
}

static void add_item(struct pasted_text *pasted, GArray *items)
{
    struct item item = { g_strdup(pasted->heading ? pasted->heading : ""),
                         pasted_text_line_number(pasted), NAN, NAN, NAN };
    g_array_append_val(items, item);
}

bool pasted_text_take_time(struct pasted_text *pasted, const char *line)
{
    static GRegex *regex;
    g_auto(GStrv) time = tokenizer_match_groups(
        &regex, "^(real|user|sys)\\s+(?:(\\d{1,9})m)?(\\d{1,9}[.,]\\d+)s?$", line);
    if (!time)
        return false;
    double seconds =
        60 * g_ascii_strtod(time[2], NULL) + g_ascii_strtod(g_strdelimit(time[3], ",", '.'), NULL);
    if (*time[1] == 'r')
        add_item(pasted, pasted->times);
    struct item *last = pasted->times->len ? item_at(pasted->times, pasted->times->len - 1) : NULL;
    if (last)
        *(*time[1] == 'r'   ? &last->real_s
          : *time[1] == 'u' ? &last->user_s
                            : &last->system_s) = seconds;
    return true;
}

void pasted_text_take_prose(struct pasted_text *pasted, const char *line)
{
    static const char decoration[] = " =-#*/_~:";
    if (pasted_text_take_time(pasted, line))
        return;
    line += strspn(line, decoration);
    size_t length = strlen(line);
    while (length && strchr(decoration, line[length - 1]))
        length--;
    if (length) {
        g_free(pasted->heading);
        pasted->heading = g_utf8_make_valid(line, (gssize)MIN(length, MAX_HEADING_BYTES));
    }
}

int pasted_text_mark_part(struct pasted_text *pasted)
{
    add_item(pasted, pasted->parts);
    g_clear_pointer(&pasted->heading, g_free);
    return (int)pasted->parts->len;
}

void pasted_text_unmark_part(struct pasted_text *pasted)
{
    g_free(item_at(pasted->parts, pasted->parts->len - 1)->heading);
    g_array_set_size(pasted->parts, pasted->parts->len - 1);
}

struct profile_builder *pasted_text_builder(struct pasted_text *pasted, int part)
{
    g_clear_pointer(&pasted->unwanted, builder_free);
    if (part == MAX(pasted->reading->options.part, 1))
        return pasted->reading->builder;
    return pasted->unwanted = builder_new(NULL);
}

struct profile_builder *pasted_text_begin_part(struct pasted_text *pasted)
{
    return pasted_text_builder(pasted, pasted_text_mark_part(pasted));
}

static int shared_words(const char *first, const char *second)
{
    g_auto(GStrv) a = g_str_tokenize_and_fold(first, NULL, NULL);
    g_auto(GStrv) b = g_str_tokenize_and_fold(second, NULL, NULL);
    int count = 0;
    for (char **word = a; *word; word++)
        count += g_strv_contains((const char *const *)b, *word);
    return count;
}

/* Returns whether the n-th output of `time` belongs to the n-th part. There must be equally many
 * of each. They must also alternate in the text, or else each time's heading must share more
 * words with its own part's heading than with any other. */
static bool times_go_with_parts(const GArray *times, const GArray *parts)
{
    if (times->len != parts->len)
        return false;
    bool take_turns = true, are_alike = true;
    for (guint i = 0; i < parts->len; i++) {
        const struct item *time = item_at(times, i), *part = item_at(parts, i);
        if (i > 0)
            take_turns &= MIN(time->line, part->line) > MAX(time[-1].line, part[-1].line) &&
                          (time->line < part->line) == (time[-1].line < part[-1].line);
        for (guint j = 0; j < parts->len; j++)
            are_alike &= i == j || shared_words(time->heading, part->heading) >
                                       shared_words(time->heading, item_at(parts, j)->heading);
    }
    return take_turns || are_alike;
}

bool pasted_text_finish(struct pasted_text *pasted, GError **err)
{
    struct reading *reading = pasted->reading;
    const GArray *parts = pasted->parts;
    int wanted = reading->options.part;
    reading->part_count = (int)parts->len;
    reading->has_ended = true;
    if (parts->len == 0)
        return fail(err, "it has a heading, but no table");
    if (parts->len > MAX_PARTS)
        return fail(err, "it holds more than %d profiles", MAX_PARTS);
    if (wanted > (int)parts->len || (!wanted && parts->len > 1)) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (guint i = 0; i < parts->len; i++)
            g_string_append_printf(list, "%s%u: %s%s(line %" G_GINT64_FORMAT ")", i ? "; " : "",
                                   i + 1, item_at(parts, i)->heading,
                                   *item_at(parts, i)->heading ? " " : "", item_at(parts, i)->line);
        return fail(err, "it holds %u profile%s; choose one with --part. %s", parts->len,
                    parts->len > 1 ? "s" : "", list->str);
    }
    guint index = (guint)MAX(wanted, 1) - 1;
    struct run *run = builder_run(reading->builder);
    if (parts->len > 1 && *item_at(parts, index)->heading)
        builder_note(reading->builder, "part", "This is part %d of %u: %s.", wanted, parts->len,
                     item_at(parts, index)->heading);
    if (times_go_with_parts(pasted->times, parts)) {
        run->wall_s = item_at(pasted->times, index)->real_s;
        run->user_s = item_at(pasted->times, index)->user_s;
        run->system_s = item_at(pasted->times, index)->system_s;
    } else if (pasted->times->len) {
        builder_note(reading->builder, "unmatched-times",
                     "The text has real, user and sys times, but it is not clear which profile "
                     "they belong to.");
    }
    return true;
}
