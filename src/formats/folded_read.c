/* Folded stacks: "root;...;leaf count" on each line. */
#include "base/fail.h"
#include "formats/paste.h"
#include "formats/words.h"

#include <math.h>

#define COUNT "[ \\t]+\\d[\\d.,]*[ \\t]*"

enum { MAX_DOUBTS = 1000 }; /* More than that are no titles. */

/* A line such as "Run 2 of lab 3" may be a title, or a stack of one frame. */
struct doubt {
    char *name;
    double count;
    int64_t line;
    bool is_above; /* All the stacks. */
};

struct reader {
    struct intake *intake;
    struct paste *paste;
    GArray *doubts;
    int64_t stacks, with_two_counts;
    bool has_fractions, has_callers;
};

/* Source code has semicolons too, but with blanks beside them or an operator before a number. */
bool folded_sniff(const char *head, size_t size_bytes)
{
    return words_match("^[^;\\r\\n]*[^;\\s];(?=[^;\\s]).*[^-\\s/=+,;#]" COUNT "$", head,
                       size_bytes) ||
           words_match("\\A\\s*+([^;\\s][^;\\r\\n]*[ \\t][\\d.]+[ \\t]*(\\R\\s*+|\\z)){1,20}+"
                       "(\\z|\\S.*\\d[ \\t]*$)",
                       head, size_bytes);
}

static char *last_word(char *line)
{
    char *at = strchr(line, '\0');
    while (at > line && at[-1] != ' ' && at[-1] != '\t')
        at--;
    return at > line ? at : NULL;
}

static bool add_stack(struct reader *reader, char *stack, double count, GError **err)
{
    struct intake *intake = reader->intake;
    int32_t node = PROFILE_NONE;
    reader->stacks++;
    char *word = last_word(stack);
    reader->with_two_counts += word && words_take_number(&word, &(double){ 0 });
    reader->has_fractions |= count != floor(count);
    for (int depth = 0; stack; depth++) {
        if (depth == INTAKE_MAX_DEPTH)
            return fail(err, "its stack is deeper than %d frames", INTAKE_MAX_DEPTH);
        const char *name = strsep(&stack, ";");
        node = intake_node(intake, node, intake_function(intake, *name ? name : "[unknown]", NULL),
                           NULL, 0);
        reader->has_callers |= depth > 0;
    }
    intake_cost(intake, (struct cost){ 0, node, 0, .value = count });
    return true;
}

static bool may_be_title(const char *name)
{
    return *name != '.' && !strchr(name, ';') && (strchr(name, ' ') || g_ascii_isupper(*name)) &&
           !strstr(name, "::") && !strchr(")]>", name[strlen(name) - 1]);
}

/* A name that is in a stack too is no title. */
static void settle(struct reader *reader, const struct doubt *doubt)
{
    struct intake *intake = reader->intake;
    bool is_frame = intake_has_function(intake, doubt->name);
    if (!is_frame && doubt->is_above && reader->has_callers) {
        intake_note(intake, "title",
                    "Line %" G_GINT64_FORMAT " is taken for a title, not a stack, and left out.",
                    doubt->line);
        return;
    }
    if (!is_frame && (reader->has_callers || doubt->line == 1))
        intake_note(intake, "doubtful-stack",
                    "Line %" G_GINT64_FORMAT " is taken for a stack; if it is a title, remove it.",
                    doubt->line);
    add_stack(reader, doubt->name, doubt->count, NULL);
}

static bool is_stack(const char *line)
{
    const char *semicolon = strchr(line, ';');
    return semicolon && semicolon[1] != ' ';
}

static bool take_line(struct reader *reader, char *line, GError **err)
{
    if (!*line || g_str_has_prefix(line, "```") || (*line == '#' && !is_stack(line)) ||
        g_str_has_prefix(line, "# ") || paste_is_prompt(line) ||
        (!strchr(line, ';') && paste_take_time(reader->paste, line)))
        return true;
    char *word = last_word(line);
    double count = 0;
    if (!word || !words_take_number(&(char *){ word }, &count)) {
        if (reader->stacks == 0 && !is_stack(line))
            return true; /* A title. */
        if (word && strchr(word, ',') && !word[strspn(word, "0123456789,.")])
            return fail(err,
                        "the comma in %.40s may part thousands or decimals; write the count "
                        "without it, or with a decimal point",
                        word);
        return fail(err, "a stack lacks its count, so the file is cut short or damaged");
    }
    if (count < 0)
        return fail(err, "its count is negative, as in a difference of two profiles");
    *word = '\0';
    if (!may_be_title(g_strchomp(line)) || reader->doubts->len == MAX_DOUBTS)
        return add_stack(reader, line, count, err);
    profile_add(reader->doubts,
                &(struct doubt){ g_strdup(line), count, paste_line_number(reader->paste),
                                 reader->stacks == 0 });
    return true;
}

static void clear_doubt(void *doubt)
{
    g_free(((struct doubt *)doubt)->name);
}

bool folded_read(struct reading *reading, GError **err)
{
    struct intake *intake = reading->intake;
    g_autoptr(Paste) paste = paste_new(reading);
    g_autoptr(GArray) doubts = g_array_new(false, false, sizeof(struct doubt));
    g_array_set_clear_func(doubts, clear_doubt);
    struct reader reader = { intake, paste, .doubts = doubts };
    paste_mark_part(paste);
    intake_only_thread(intake);
    intake_measure(intake, "samples", "samples");
    for (char *line; !intake_is_full(intake) && (line = paste_line(paste));)
        if (!take_line(&reader, line, err))
            return false;
    for (guint i = 0; i < doubts->len; i++)
        settle(&reader, PROFILE_ROW(doubts, doubt, i));
    GArray *costs = intake_profile(intake)->costs;
    for (guint i = 0; !reader.has_fractions && i < costs->len; i++)
        PROFILE_ROW(costs, cost, i)->samples =
            (int64_t)fmin(PROFILE_ROW(costs, cost, i)->value, UINT32_MAX);
    return paste_finish(paste, err) &&
           (reader.stacks < 2 || reader.with_two_counts < reader.stacks ||
            fail(err, "each line has two counts, so it compares two profiles; give one of them"));
}
