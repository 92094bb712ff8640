/* gprof's text: a flat profile, a call graph or both, in GNU's layout or BSD's. */
#include "base/fail.h"
#include "formats/paste.h"
#include "formats/words.h"

#include <math.h>

#define FLAT_HEADING                                                                               \
    "^.*?\\s([TGMKmunpfa]?)(s?)/(?:call|Aufruf|appel|llamada)\\b.*\\s(?i:name|nom|nombre)\\s*$"
#define GRAPH_HEADING "^\\s*(?i:index)\\s+%.*\\s(children|descend[ae]nts|Kinder)\\s"

enum table { NO_TABLE, FLAT, GRAPH };

/* By function. What the flat profile says is preferred, since BSD's graph may differ from it. */
struct figures {
    double self[2], calls[2], total[2];
    bool is_in[2], is_in_cycle;
};

struct caller {
    int32_t function;
    double self, children, calls;
};

struct reader {
    struct paste *paste;
    struct intake *intake; /* Of the part; NULL before the first. */
    GArray *figures, *callers;
    enum table table;
    bool has[3], is_in_entry, has_primary;
    int rows;
    double next_sample_s, sample_s, per_call_s, percents;
};

bool gprof_sniff(const char *head, size_t size_bytes)
{
    return words_match(FLAT_HEADING, head, size_bytes) ||
           words_match(GRAPH_HEADING, head, size_bytes);
}

static bool is_profiling_code(const char *name)
{
    return strstr(name, "mcount") || strstr(name, "moncount");
}

static void add_function(struct reader *reader, int32_t function, const struct figures *figures)
{
    int best = figures->is_in[0] ? 0 : 1;
    double self = figures->self[best], total = figures->total[figures->is_in[1] ? 1 : 0];
    intake_self(reader->intake,
                (struct stated){ 0, 0, function, PROFILE_NONE, self,
                                 figures->is_in_cycle || isnan(total) ? NAN : fmax(total, self),
                                 NAN },
                reader->sample_s > 0 ? llround(fmin(self / reader->sample_s, UINT32_MAX)) : 0);
    if (figures->calls[best] > 0)
        intake_calls(reader->intake, 0, function, figures->calls[best]);
    if (total > self)
        intake_note(reader->intake, "gprof-totals",
                    "Totals are gprof's guess that all the calls of a function take equally long.");
}

static void end_part(struct reader *reader)
{
    struct intake *intake = reader->intake;
    double whole = 0, overhead = 0;
    for (guint i = 0; intake && i < reader->figures->len; i++) {
        const struct figures *figures = PROFILE_ROW(reader->figures, figures, i);
        if (figures->is_in[0] || figures->is_in[1])
            add_function(reader, (int32_t)i, figures);
        whole += figures->self[0];
        if (is_profiling_code(PROFILE_ROW(intake_profile(intake)->functions, function, i)->name))
            overhead += figures->self[0];
    }
    if (whole > 0 && reader->percents < 97)
        intake_note(intake, "partial",
                    "The rows add up to only %.0f%% of the time: the rest of the "
                    "table is missing, and shares are of what is here.",
                    reader->percents);
    if (overhead > whole / 4)
        intake_note(intake, "foreign-overhead", "%.0f%% of the time is gprof's own, in mcount.",
                    100 * overhead / whole);
    if (intake)
        intake_note(intake, "gprof-scope", GPROF_SCOPE);
    g_array_set_size(reader->figures, 0);
}

static void begin_table(struct reader *reader, enum table table, const char *unit)
{
    if (!reader->intake || reader->has[table]) {
        end_part(reader);
        reader->intake = paste_begin_part(reader->paste);
        reader->has[FLAT] = reader->has[GRAPH] = false;
        reader->sample_s = reader->percents = 0;
        intake_only_thread(reader->intake);
        intake_measure(reader->intake, g_str_equal(unit, "s") ? "time" : unit, unit);
        intake_run(reader->intake)->is_flat = true;
    }
    if (table == FLAT) {
        reader->sample_s = reader->next_sample_s;
        reader->next_sample_s = 0;
    }
    reader->table = table;
    reader->has[table] = true;
    reader->rows = 0;
}

static bool take_heading(struct reader *reader, const char *line)
{
    static GRegex *flat_regex, *graph_regex;
    static const char prefixes[] = "afpnum KMGT";
    g_auto(GStrv) flat = strchr(line, '/') ? words_groups(&flat_regex, FLAT_HEADING, line) : NULL;
    g_auto(GStrv) graph = words_groups(&graph_regex, GRAPH_HEADING, line);
    if (flat) {
        begin_table(reader, FLAT, *flat[2] ? "s" : "cycles");
        reader->per_call_s = pow(
            1000, (double)(strchr(prefixes, *flat[1] ? *flat[1] : ' ') - strchr(prefixes, ' ')));
    } else if (graph) {
        begin_table(reader, GRAPH, "s");
    }
    return flat || graph;
}

/* Cuts off an end such as " [12]" or " <cycle 1>". */
static bool cut_suffix(char *name, const char *opening, char closing)
{
    char *start = g_strrstr(name, opening), *digits = start ? start + strlen(opening) : NULL;
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    if (!count || digits[count] != closing || digits[count + 1])
        return false;
    *start = '\0';
    g_strchomp(name);
    return true;
}

static struct figures *figures_of(struct reader *reader, char *name, int32_t *function)
{
    name = words_skip_blanks(name);
    if (!cut_suffix(name, " [", ']'))
        cut_suffix(name, " (", ')');
    bool is_in_cycle = cut_suffix(name, " <cycle ", '>');
    *function = intake_function(reader->intake, name, NULL);
    g_array_set_size(reader->figures, MAX(reader->figures->len, (guint)*function + 1));
    struct figures *figures = PROFILE_ROW(reader->figures, figures, *function);
    figures->is_in_cycle |= is_in_cycle;
    return figures;
}

static bool take_flat_row(struct reader *reader, char *line)
{
    enum { PERCENT, CUMULATIVE, SELF, CALLS, SELF_PER_CALL, TOTAL_PER_CALL, COLUMNS };
    double row[COLUMNS] = { 0 };
    int count = words_take_amounts(&line, row, COLUMNS);
    if (count < CALLS || count == SELF_PER_CALL || !*line)
        return false;
    struct figures *figures = figures_of(reader, line, &(int32_t){ 0 });
    /* Two decimals tell the total only where they are a small part of it. */
    double step = 0.01 * row[CALLS] * reader->per_call_s;
    double total = row[SELF] + 100 * step * (row[TOTAL_PER_CALL] - row[SELF_PER_CALL]);
    figures->total[0] += count == COLUMNS && step <= total / 20 ? total : NAN;
    figures->self[0] += row[SELF];
    figures->calls[0] += row[CALLS];
    figures->is_in[0] = true;
    reader->percents += row[PERCENT];
    return true;
}

/* Such as 12, 12+3 or 12/40. */
static bool take_calls(char **at, double *calls, double *second)
{
    char *start = words_skip_blanks(*at), *end = start + strspn(start, "0123456789+/");
    if (!g_ascii_isdigit(*start) || end - start > 40 || (*end != ' ' && *end != '\t'))
        return false;
    char *sign = NULL;
    *calls = g_ascii_strtod(start, &sign);
    *second = sign < end ? g_ascii_strtod(sign + 1, NULL) : NAN;
    *at = end;
    return true;
}

static bool take_primary(struct reader *reader, char *line)
{
    double row[3], calls = 0;
    line += strcspn(line, " \t");
    if (words_take_amounts(&line, row, 3) != 3)
        return false;
    take_calls(&line, &calls, &(double){ 0 });
    if (!*line)
        return false;
    reader->has_primary = true;
    if (*words_skip_blanks(line) == '<' && strstr(line, " as a whole>"))
        return true;
    int32_t function = 0;
    struct figures *figures = figures_of(reader, line, &function);
    figures->self[1] += row[1];
    figures->total[1] += row[1] + row[2];
    figures->calls[1] += calls;
    figures->is_in[1] = true;
    for (guint i = 0; i < reader->callers->len; i++) {
        const struct caller *caller = PROFILE_ROW(reader->callers, caller, i);
        if (caller->function == function)
            intake_note(reader->intake, "gprof-recursion",
                        "gprof leaves a function's calls of itself out of its count; --view "
                        "callers has them.");
        if (!isnan(caller->calls))
            intake_arc(reader->intake, 0, caller->function, function, caller->calls);
        /* A call into a cycle is given the whole cycle's time. */
        intake_state(reader->intake, (struct stated){ 0, 0, function, caller->function,
                                                      figures->is_in_cycle ? NAN : caller->self,
                                                      caller->self + caller->children, NAN });
    }
    return true;
}

static bool take_relative(struct reader *reader, char *line)
{
    double times[2] = { NAN, NAN }, of_all = 0;
    struct caller caller = { 0 };
    if (strcspn(line, ".,") < strcspn(line, " \t") && words_take_amounts(&line, times, 2) != 2)
        return false;
    if (!take_calls(&line, &caller.calls, &of_all))
        return false;
    if (reader->has_primary) /* Each arc comes again above its callee. */
        return true;
    figures_of(reader, line, &caller.function);
    caller.self = times[0];
    caller.children = times[1];
    caller.calls = of_all == 0 ? NAN : caller.calls;
    g_array_append_val(reader->callers, caller);
    return true;
}

static bool take_graph_row(struct reader *reader, char *line)
{
    if (g_str_has_prefix(line, "---")) {
        g_array_set_size(reader->callers, 0);
        reader->is_in_entry = reader->has_primary = false;
        return true;
    }
    bool is_row = *line == '<' || (*line == '[' ? take_primary : take_relative)(reader, line);
    reader->is_in_entry |= is_row;
    return is_row;
}

static void take_prose(struct reader *reader, char *line)
{
    char *rest = line;
    if (words_take(&rest, "Each sample counts as"))
        words_take_amounts(&rest, &reader->next_sample_s, 1);
    else if (!strstr(line, "cumulative") && !g_str_has_prefix(line, "Flat profile") &&
             !g_str_has_prefix(line, "no time acc") && !g_str_has_prefix(line, "granularity"))
        paste_prose(reader->paste, line);
}

static bool take_line(struct reader *reader, char *line, GError **err)
{
    if (!*line)
        return true;
    if (reader->table != NO_TABLE &&
        (reader->table == FLAT ? take_flat_row : take_graph_row)(reader, line)) {
        reader->rows++;
        return true;
    }
    if (reader->table != NO_TABLE && reader->rows == 0 &&
        (*line == '(' || strstr(line, "called/total"))) {
        /* Some vendors' headings end with their units. */
        struct profile *profile = intake_profile(reader->intake);
        if (reader->table == FLAT && strstr(line, "(K)"))
            PROFILE_ROW(profile->measures, measure, 0)->unit = profile_text(profile, "K cycles");
        return true;
    }
    bool looks_like_row = g_ascii_isdigit(*line) && line[strspn(line, "0123456789")] == '.' &&
                          g_ascii_isdigit(line[strspn(line, "0123456789") + 1]);
    if (reader->is_in_entry || (reader->table != NO_TABLE && looks_like_row))
        return fail(err, "this row is cut short or damaged");
    reader->table = NO_TABLE;
    if (!take_heading(reader, line))
        take_prose(reader, line);
    return true;
}

bool gprof_read(struct reading *reading, GError **err)
{
    g_autoptr(Paste) paste = paste_new(reading);
    g_autoptr(GArray) figures = g_array_new(false, true, sizeof(struct figures));
    g_autoptr(GArray) callers = g_array_new(false, false, sizeof(struct caller));
    struct reader reader = { paste, NULL, figures, .callers = callers };
    for (char *line; !intake_is_full(reading->intake) && (line = paste_line(paste));)
        if (!take_line(&reader, line, err))
            return false;
    if (reader.is_in_entry)
        return fail(err, "it ends inside an entry of the call graph, so it is cut short");
    end_part(&reader);
    return paste_finish(paste, err);
}
