/* Folded stacks: "root;...;leaf count" on each line. */
#include "analysis/ids.h"
#include "base/fail.h"
#include "formats/sheet.h"
#include "formats/words.h"

#include <math.h>

bool folded_sniff(const char *head, size_t size_bytes)
{
    return words_match("^[^;\\r\\n]*;.*\\S[ \\t]+[\\d.]+[ \\t]*$", head, size_bytes) ||
           words_match(
               "\\A\\s*+(\\S.*[ \\t][\\d.]+[ \\t]*(\\R\\s*+|\\z)){1,20}+(\\z|\\S.*\\d[ \\t]*$)",
               head, size_bytes);
}

/* Cuts the last word off the line, if it is a number. */
static bool take_count(char *line, double *count)
{
    char *at = line + strlen(line);
    while (at > line && at[-1] != ' ' && at[-1] != '\t')
        at--;
    char *end = at;
    if (at == line || !words_take_number(&at, count))
        return false;
    *end = '\0';
    g_strchomp(line);
    return true;
}

static bool add_stack(struct intake *intake, char *stack, double count, GError **err)
{
    int32_t node = PROFILE_NONE;
    if (count < 0)
        return fail(err, "its count is negative, as in a difference of two profiles");
    for (int depth = 0; stack; depth++) {
        if (depth == INTAKE_MAX_DEPTH)
            return fail(err, "its stack is deeper than %d frames", INTAKE_MAX_DEPTH);
        const char *name = strsep(&stack, ";");
        node = intake_node(intake, node, intake_function(intake, *name ? name : "[unknown]", NULL),
                           NULL, 0);
    }
    intake_cost(intake, (struct cost){ 0, node, 0, .value = count });
    return true;
}

bool folded_read(struct reading *reading, GError **err)
{
    struct intake *intake = reading->intake;
    intake_only_thread(intake);
    intake_measure(intake, "samples", "samples");
    int64_t stacks = 0, with_two_counts = 0;
    bool are_whole = true;
    for (char *line; !intake_is_full(intake) && (line = source_line(reading->source));) {
        double count = 0;
        line = words_skip_blanks(line);
        if (!*line || *line == '#' || g_str_has_prefix(line, "```"))
            continue;
        if (!take_count(line, &count)) {
            if (stacks == 0 || g_str_has_suffix(line, "$"))
                continue; /* A title, or the shell's prompt. */
            return fail(err, "a stack lacks its count, so the file is cut short or damaged");
        }
        char *last_word = strrchr(line, ' ');
        with_two_counts += last_word && words_take_number(&last_word, &(double){ 0 });
        stacks++;
        are_whole &= count == floor(count);
        if (!add_stack(intake, line, count, err))
            return false;
    }
    GArray *costs = intake_profile(intake)->costs;
    for (guint i = 0; are_whole && i < costs->len; i++)
        PROFILE_ROW(costs, cost, i)->samples =
            (int64_t)fmin(PROFILE_ROW(costs, cost, i)->value, UINT32_MAX);
    reading->has_ended = true;
    return stacks < 2 || with_two_counts < stacks ||
           fail(err, "each line has two counts, so it compares two profiles; give one of them");
}

bool folded_write(FILE *out, const struct scope *scope, G_GNUC_UNUSED GError **err)
{
    /* Nodes that differ only in their lines are one path. */
    struct path {
        int32_t parent, function;
        double value;
    };
    const struct profile *profile = scope->profile;
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct path));
    g_autofree int32_t *path_of = g_new(int32_t, profile->nodes->len);
    g_auto(Ids) ids = IDS_INIT;
    for (int32_t i = 0; i < (int32_t)profile->nodes->len; i++) {
        const struct node *node = PROFILE_ROW(profile->nodes, node, i);
        int32_t parent = node->parent == PROFILE_NONE ? PROFILE_NONE : path_of[node->parent];
        path_of[i] = scope->owners[i] != i
                         ? parent
                         : ids_of_pair(&ids, (uint32_t)parent, (uint32_t)node->function);
        if (path_of[i] == (int32_t)paths->len)
            profile_add(paths, &(struct path){ parent, node->function, 0 });
    }
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        PROFILE_ROW(paths, path, path_of[s.cost->node])->value += s.value;

    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(int32_t));
    for (int32_t i = 0; i < (int32_t)paths->len && !ferror(out); i++) {
        double value = PROFILE_ROW(paths, path, i)->value;
        value = sheet_is_time(scope) ? round(value * 1e6) : value;
        g_array_set_size(stack, 0);
        for (int32_t at = i; value > 0 && at != PROFILE_NONE;
             at = PROFILE_ROW(paths, path, at)->parent)
            g_array_append_val(stack, PROFILE_ROW(paths, path, at)->function);
        for (guint depth = stack->len; depth-- > 0;) {
            g_autofree char *name = sheet_name(profile, g_array_index(stack, int32_t, depth));
            fprintf(out, "%s%c", g_strdelimit(name, ";", ':'), depth ? ';' : ' ');
        }
        if (value > 0)
            fprintf(out, value == floor(value) ? "%.0f\n" : "%.6f\n", value);
    }
    return true;
}
