/* The text of `perf script`. A sample is a line, and under -g its frames, leaf first:
 *
 *     comm [pid/]tid [[cpu]] [time:] [period] event: [address symbol[+0xoffset] (dso)]
 *         address symbol[+0xoffset] (dso) */
#include "base/fail.h"
#include "formats/formats.h"
#include "formats/words.h"

#include <stdlib.h>

struct sample {
    struct cost cost;
    GArray *functions;    /* Leaf first. */
    int32_t own_function; /* From its first line, for want of frames. */
    bool is_open;
};

bool perf_script_sniff(const char *head, size_t size_bytes)
{
    return words_match(
               "^[^#;\\r\\n]{1,64} \\d+(/\\d+)? +(\\[\\d+\\] +)?(\\d+\\.\\d+: +(\\d+ +)?\\S+:( |$)|"
               "(\\d+ +)?[\\w:/=,.-]+: *\\R\\s+[0-9a-f]+ .*\\(.*\\) *$)",
               head, size_bytes) ||
           words_match("^# captured on", head, size_bytes);
}

/* The dso may hold parentheses too, as in "(/tmp/a (deleted))". */
static char *find_dso(char *start, char *end)
{
    int depth = 0;
    for (char *at = end - 1; at >= start && end[-1] == ')'; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at == start || at[-1] == ' ' ? at : NULL;
    }
    return NULL;
}

static int32_t take_frame(struct intake *intake, char *line)
{
    char *symbol = line = words_skip_blanks(line);
    while (g_ascii_isxdigit(*symbol))
        symbol++;
    if (symbol == line || (*symbol != ' ' && *symbol != '\t'))
        return PROFILE_NONE;
    symbol = words_skip_blanks(symbol);
    char *end = symbol + strlen(symbol), *dso = find_dso(symbol, end), *symbol_end = dso;
    if (!dso)
        return PROFILE_NONE;
    end[-1] = '\0';
    while (symbol_end > symbol && symbol_end[-1] == ' ')
        symbol_end--;
    char *offset = symbol_end;
    while (offset > symbol && g_ascii_isxdigit(offset[-1]))
        offset--;
    *(offset - symbol > 3 && memcmp(offset - 3, "+0x", 3) == 0 ? offset - 3 : symbol_end) = '\0';
    return intake_function(intake, *symbol ? symbol : "[unknown]",
                           strcmp(dso + 1, "[unknown]") == 0 ? NULL : dso + 1);
}

static bool take_id(char **at, int32_t *id)
{
    char *end = *at + (**at == '-');
    if (!g_ascii_isdigit(*end))
        return false;
    long long number = strtoll(*at, at, 10);
    *id = number < 0 || number > INT32_MAX ? PROFILE_NONE : (int32_t)number;
    return true;
}

struct header {
    int32_t pid, tid;
    double period; /* Negative if there is none. */
    char *event, *event_end;
};

static bool take_fields(char *at, struct header *header)
{
    header->pid = PROFILE_NONE;
    header->period = -1;
    if (!take_id(&at, &header->tid))
        return false;
    if (*at == '/') {
        header->pid = header->tid;
        at++;
        if (!take_id(&at, &header->tid))
            return false;
    }
    if (*at != ' ')
        return false;
    at = words_skip_blanks(at);
    size_t length = *at == '[' ? strspn(at + 1, "-0123456789") : 0;
    if (length && at[1 + length] == ']')
        at = words_skip_blanks(at + length + 2);
    length = strspn(at, "0123456789.");
    if (length && at[length] == ':')
        at += length + 1;
    words_take_amounts(&at, &header->period, 1);
    header->event = words_skip_blanks(at);
    header->event_end = header->event + strcspn(header->event, " \t") - 1;
    return header->event_end > header->event && *header->event_end == ':' &&
           (g_ascii_isalpha(*header->event) || *header->event == '_');
}

static int32_t measure_of(struct intake *intake, char *event, bool has_period, double *scale)
{
    char *modifiers = strrchr(event, ':');
    if (modifiers && !modifiers[1 + strspn(modifiers + 1, "ukhpPGHSDIWe")])
        *modifiers = '\0';
    bool is_clock =
        has_period && (g_str_equal(event, "cpu-clock") || g_str_equal(event, "task-clock"));
    *scale = is_clock ? 1e-9 : 1;
    return intake_measure(intake, event, is_clock ? "s" : has_period ? event : "samples");
}

/* The command may hold blanks and digits, so each word is tried as the thread's id. */
static char *find_fields(char *line, struct header *header)
{
    enum { LONGEST_COMMAND_BYTES = 64 };
    for (char *at = line; (at = strchr(at, ' ')) && at - line <= LONGEST_COMMAND_BYTES;
         at = words_skip_blanks(at))
        if (take_fields(words_skip_blanks(at), header))
            return at;
    return NULL;
}

static bool begin_sample(struct intake *intake, char *line, struct sample *sample)
{
    struct header header = { 0 };
    char *command = words_skip_blanks(line), *command_end = find_fields(command, &header);
    if (!command_end)
        return false;
    *command_end = *header.event_end = '\0';
    double scale = 1;
    sample->cost.thread = intake_thread(intake, PROFILE_NONE, header.pid, header.tid, command);
    sample->cost.measure = measure_of(intake, header.event, header.period >= 0, &scale);
    sample->cost.value = header.period >= 0 ? header.period * scale : 1;
    sample->own_function = take_frame(intake, header.event_end + 1);
    return sample->is_open = true;
}

static void end_sample(struct intake *intake, struct sample *sample)
{
    if (!sample->is_open)
        return;
    if (sample->functions->len == 0) {
        int32_t function = sample->own_function != PROFILE_NONE
                               ? sample->own_function
                               : intake_function(intake, "[unknown]", NULL);
        g_array_append_val(sample->functions, function);
        if (sample->own_function != PROFILE_NONE)
            intake_note(
                intake, "no-stacks",
                "Some samples have no stack, so totals are too low: record with perf record -g.");
    }
    sample->cost.node = PROFILE_NONE;
    for (guint i = sample->functions->len; i-- > 0;)
        sample->cost.node = intake_node(intake, sample->cost.node,
                                        g_array_index(sample->functions, int32_t, i), NULL, 0);
    intake_cost(intake, sample->cost);
    g_array_set_size(sample->functions, 0);
    sample->is_open = false;
}

/* Frames are indented by a tab, and a command by spaces; but a paste may have lost either. */
static bool take_line(struct intake *intake, char *line, struct sample *sample)
{
    struct header header;
    if (sample->is_open && (*line == '\t' || !find_fields(words_skip_blanks(line), &header))) {
        int32_t function = take_frame(intake, line);
        if (function != PROFILE_NONE)
            g_array_append_val(sample->functions, function);
        return function != PROFILE_NONE;
    }
    end_sample(intake, sample);
    return begin_sample(intake, line, sample);
}

bool perf_script_read(struct reading *reading, GError **err)
{
    struct intake *intake = reading->intake;
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(int32_t));
    struct sample sample = { .cost.samples = 1, functions };
    bool has_begun = false;
    for (char *line; !intake_is_full(intake) && (line = source_line(reading->source));) {
        if (*line == '\0' || *line == '#')
            continue;
        if (functions->len == INTAKE_MAX_DEPTH)
            return fail(err, "its stack is deeper than %d frames", INTAKE_MAX_DEPTH);
        if (take_line(intake, line, &sample))
            has_begun = true;
        else if (has_begun && !g_str_has_suffix(line, "$") && !g_str_has_prefix(line, "```"))
            return fail(
                err, "this is neither a sample nor a frame, so the file is cut short or damaged");
    }
    end_sample(intake, &sample);
    return true;
}
