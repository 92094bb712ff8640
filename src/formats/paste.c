#include "formats/paste.h"

#include "base/fail.h"
#include "formats/words.h"

#include <math.h>

enum { MAX_HEADING_BYTES = 200, MAX_PARTS = 100 };

/* A part, or one output of `time`. */
struct item {
    char *heading;
    int64_t line;
    double real_s, user_s, system_s;
};

struct paste {
    struct reading *reading;
    char *heading;
    GArray *parts, *times;
    struct intake *unwanted;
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

struct paste *paste_new(struct reading *reading)
{
    return g_memdup2(&(struct paste){ reading, NULL, items_new(), items_new(), NULL },
                     sizeof(struct paste));
}

void paste_free(struct paste *paste)
{
    items_free(paste->parts);
    items_free(paste->times);
    g_clear_pointer(&paste->unwanted, intake_free);
    g_free(paste->heading);
    g_free(paste);
}

char *paste_line(struct paste *paste)
{
    char *line = source_line(paste->reading->source);
    return line ? g_strstrip(line) : NULL;
}

int64_t paste_line_number(const struct paste *paste)
{
    return source_line_number(paste->reading->source);
}

/* A class may end in $ too, but not the first frame of a stack. */
bool paste_is_prompt(const char *line)
{
    line = words_skip_blanks(line);
    if (*line && strchr("$%>", *line) && (line[1] == ' ' || !line[1]))
        return true;
    for (const char *at = line; *(at += strcspn(at, ";$#%")) && *at != ';'; at++)
        if ((at[1] == ' ' || !at[1]) &&
            (*at == '$' ? !g_ascii_isdigit(*words_skip_blanks(at + 1))
                        : memchr(line, '@', (size_t)MIN(at - line, MAX_HEADING_BYTES)) != NULL))
            return true;
    return false;
}

bool paste_is_ellipsis(const char *line)
{
    return (strstr(line, "..") || strstr(line, "…")) && !line[strspn(line, ". []()…")];
}

bool paste_refuse_break(struct paste *paste, int64_t line, GError **err)
{
    paste->reading->faulty_line = line;
    return fail(err,
                "this is no row, but rows go on at line %" G_GINT64_FORMAT
                ": it is damaged, or the rest of a long line that was wrapped",
                paste_line_number(paste));
}

static void add_item(struct paste *paste, GArray *items)
{
    struct item item = { g_strdup(paste->heading ? paste->heading : ""), paste_line_number(paste),
                         NAN, NAN, NAN };
    g_array_append_val(items, item);
}

bool paste_take_time(struct paste *paste, const char *line)
{
    static GRegex *regex;
    g_auto(GStrv) time =
        words_groups(&regex, "^(real|user|sys)\\s+(?:(\\d{1,9})m)?(\\d{1,9}[.,]\\d+)s?$", line);
    if (!time)
        return false;
    double seconds =
        60 * g_ascii_strtod(time[2], NULL) + g_ascii_strtod(g_strdelimit(time[3], ",", '.'), NULL);
    if (*time[1] == 'r')
        add_item(paste, paste->times);
    struct item *last = paste->times->len ? item_at(paste->times, paste->times->len - 1) : NULL;
    if (last)
        *(*time[1] == 'r'   ? &last->real_s
          : *time[1] == 'u' ? &last->user_s
                            : &last->system_s) = seconds;
    return true;
}

void paste_prose(struct paste *paste, const char *line)
{
    static const char decoration[] = " =-#*/_~:";
    if (paste_take_time(paste, line))
        return;
    line += strspn(line, decoration);
    size_t length = strlen(line);
    while (length && strchr(decoration, line[length - 1]))
        length--;
    if (length) {
        g_free(paste->heading);
        paste->heading = g_utf8_make_valid(line, (gssize)MIN(length, MAX_HEADING_BYTES));
    }
}

int paste_mark_part(struct paste *paste)
{
    add_item(paste, paste->parts);
    g_clear_pointer(&paste->heading, g_free);
    return (int)paste->parts->len;
}

void paste_unmark_part(struct paste *paste)
{
    g_free(item_at(paste->parts, paste->parts->len - 1)->heading);
    g_array_set_size(paste->parts, paste->parts->len - 1);
}

struct intake *paste_intake(struct paste *paste, int part)
{
    g_clear_pointer(&paste->unwanted, intake_free);
    if (part == MAX(paste->reading->options.part, 1))
        return paste->reading->intake;
    return paste->unwanted = intake_new(NULL);
}

struct intake *paste_begin_part(struct paste *paste)
{
    return paste_intake(paste, paste_mark_part(paste));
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

/* There must be as many of each; and they take turns, or each time's heading is most like that of
 * the part in its place. */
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

bool paste_finish(struct paste *paste, GError **err)
{
    struct reading *reading = paste->reading;
    const GArray *parts = paste->parts;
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
    struct run *run = intake_run(reading->intake);
    if (parts->len > 1 && *item_at(parts, index)->heading)
        intake_note(reading->intake, "part", "This is part %d of %u: %s.", wanted, parts->len,
                    item_at(parts, index)->heading);
    if (times_go_with_parts(paste->times, parts)) {
        run->wall_s = item_at(paste->times, index)->real_s;
        run->user_s = item_at(paste->times, index)->user_s;
        run->system_s = item_at(paste->times, index)->system_s;
    } else if (paste->times->len) {
        intake_note(reading->intake, "unmatched-times",
                    "The text has real, user and sys times, but it is not clear whose they are.");
    }
    return true;
}
