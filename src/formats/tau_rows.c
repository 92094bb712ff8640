#include "formats/namesakes.h"
#include "formats/tau.h"
#include "formats/words.h"

#include <stdlib.h>

static const double CALL_COST_S = 0.25e-6; /* The least that timing a call costs TAU. */

int32_t tau_measure(struct intake *intake, const char *kind)
{
    const char *multi = strstr(kind, "_MULTI_");
    const char *name = multi                      ? multi + strlen("_MULTI_")
                       : strstr(kind, "counters") ? "counts"
                                                  : "TIME";
    g_autofree char *upper = g_ascii_strup(name, -1);
    int32_t measure = intake_measure(intake, name, strstr(upper, "TIME") ? "s" : name);
    if (g_str_equal(name, "TIME") || g_str_equal(name, "GET_TIME_OF_DAY"))
        intake_prefer(intake, measure);
    return measure;
}

static int32_t small_number(const char *text)
{
    return (int32_t)MIN(strtoull(text, NULL, 10), INT32_MAX);
}

int32_t tau_thread(struct intake *intake, const char *node, const char *context, const char *thread)
{
    return intake_thread(intake, small_number(node),
                         small_number(context) ? small_number(context) : PROFILE_NONE,
                         small_number(thread), NULL);
}

static bool is_time(struct tau_place place)
{
    return g_str_equal(
        PROFILE_ROW(intake_profile(place.intake)->measures, measure, place.measure)->unit, "s");
}

static bool is_derived(const char *name)
{
    return strstr(name, "[SAMPLE]") || strstr(name, "[CONTEXT]") || strstr(name, "[UNWIND]") ||
           strstr(name, "[SUMMARY]");
}

bool tau_is_repeat(const char *name)
{
    return is_derived(name) || strstr(name, " => ");
}

/* The file and line of a name such as "f [{a.c} {12}]", as groups; or NULL. */
static char **place_in(const char *name)
{
    static GRegex *regex;
    return strstr(name, "[{") ? words_groups(&regex, "\\[\\{([^{}]*)\\} *\\{(\\d{1,9})", name)
                              : NULL;
}

static int32_t function_named(struct intake *intake, const char *start, const char *end)
{
    g_autofree char *name = g_strstrip(g_strndup(start, (size_t)(end - start)));
    guint known = intake_profile(intake)->functions->len;
    int32_t function = intake_function(intake, name, NULL);
    g_auto(GStrv) place = (guint)function == known ? place_in(name) : NULL;
    if (place)
        intake_locate(intake, function, place[1], (uint32_t)small_number(place[2]));
    return function;
}

static void add_path(struct tau_place place, struct tau_row row, const char *arrow)
{
    const char *before = g_strrstr_len(row.name, arrow - row.name, " => ");
    int32_t caller =
        function_named(place.intake, before ? before + strlen(" => ") : row.name, arrow);
    int32_t callee = function_named(place.intake, arrow + strlen(" => "), strchr(arrow, '\0'));
    intake_state(place.intake, (struct stated){ place.thread, place.measure, callee, caller,
                                                row.self, row.total, NAN });
    if (!place.repeats_counts)
        intake_arc(place.intake, place.thread, caller, callee, row.calls);
}

/* Its time is in a timer's too, so samples are a measure apart. Its calls are its samples. */
static void add_sample(struct tau_place place, struct tau_row row, const char *text)
{
    struct intake *intake = place.intake;
    struct measure timed = *PROFILE_ROW(intake_profile(intake)->measures, measure, place.measure);
    g_autofree char *metric = g_str_equal(timed.name, "TIME")
                                  ? g_strdup("sampled")
                                  : g_strconcat("sampled-", timed.name, NULL);
    int32_t measure = intake_measure(intake, metric, timed.unit);
    g_auto(GStrv) source = place_in(text);
    g_autofree char *name =
        g_strstrip(g_strndup(text, source ? (size_t)(strstr(text, "[{") - text) : strlen(text)));
    uint32_t line = source ? (uint32_t)small_number(source[2]) : 0;
    const char *file = source ? source[1] : NULL;
    int32_t function = intake_function_by_id(intake, *name ? name : "[unknown]", NULL, file);
    intake_locate(intake, function, file, 0);
    intake_cost(intake, (struct cost){
                            place.thread, intake_node(intake, PROFILE_NONE, function, file, line),
                            measure, .value = row.self, llround(fmin(row.calls, UINT32_MAX)) });
    intake_state(intake, (struct stated){ place.thread, measure, function, PROFILE_NONE, row.self,
                                          NAN, NAN });
    intake_note(intake, "tau-samples",
                "TAU's samples divide its timers' amounts in another way, and are --metric %s.",
                metric);
}

/* Only a mean has fractions of calls. */
static bool are_calls_known(struct tau_place place, struct tau_row row)
{
    if (row.calls != floor(row.calls))
        intake_note(place.intake, "mean-calls",
                    "Calls are means over threads. They are rounded to whole numbers, and unknown "
                    "where the mean is less than 1.");
    return g_strcmp0(row.group, TAU_CALLS_UNKNOWN) != 0 && (row.calls == 0 || row.calls >= 1);
}

void tau_add_row(struct tau_place place, struct tau_row row)
{
    struct intake *intake = place.intake;
    struct profile *profile = intake_profile(intake);
    double scale = is_time(place) ? 1e-6 : 1;
    if (row.self < 0 || row.total < 0)
        intake_note(intake, "tau-negative",
                    "Some of the file's amounts are negative, and are taken as 0.");
    row.self = fmax(row.self, 0) * scale;
    row.total = fmax(row.total, 0) * scale;
    const char *arrow = g_strrstr(row.name, " => ");
    if (is_derived(row.name)) {
        char *text = (char *)row.name;
        if (!arrow && words_take(&text, "[SAMPLE]"))
            add_sample(place, row, text);
        return;
    }
    if (arrow) {
        add_path(place, row, arrow);
        return;
    }
    int32_t function = function_named(intake, row.name, strchr(row.name, '\0'));
    bool has_calls = are_calls_known(place, row);
    if (row.group && *row.group && has_calls)
        PROFILE_ROW(profile->functions, function, function)->group =
            profile_text(profile, row.group);
    intake_self(intake,
                (struct stated){ place.thread, place.measure, function, PROFILE_NONE, row.self,
                                 row.total, has_calls ? row.child_calls : NAN },
                0);
    if (place.repeats_counts || !has_calls)
        return;
    intake_calls(intake, place.thread, function, row.calls);
    /* TAU's inclusive time counts recursion once, so it is no sum of whole calls. */
    if (!isnan(row.self_stddev) && row.calls >= 1 && is_time(place))
        profile_add(profile->timings,
                    &(struct timing){ place.thread, function, llround(fmin(row.calls, 0x1p53)),
                                      row.total / row.calls, NAN, NAN, NAN, row.self / row.calls,
                                      row.calls > 1 ? row.self_stddev * scale : 0 });
}

void tau_add_event(struct tau_place place, struct tau_event event)
{
    struct profile *profile = intake_profile(place.intake);
    g_autofree char *name = g_strstrip(g_strdup(event.name));
    if (place.repeats_counts || event.n < 1)
        return;
    profile_add(profile->observations,
                &(struct observation){ place.thread, intake_value(place.intake, name),
                                       llround(fmin(event.n, 0x1p53)), 0, event.mean, event.stddev,
                                       event.min, event.max });
}

/* Milliseconds, as 0.0105, 218, 5,341, 1:02.345 or 1:00:02.345. */
static bool take_time(char **at, double *microseconds)
{
    char *start = words_skip_blanks(*at), *end = start + strspn(start, "0123456789.,:E+-");
    if (!g_ascii_isdigit(*start) || end - start > 40 || !g_ascii_isspace(*end))
        return false;
    double ms = 0, unit_ms = memchr(start, ':', (size_t)(end - start)) ? 1000 : 1;
    for (char *piece = start; piece < end; piece++) {
        double factor = piece == start ? 0 : piece[-1] == ':' ? 60 : 1000;
        ms = ms * factor + g_ascii_strtod(piece, &piece);
    }
    *microseconds = 1000 * ms * unit_ms;
    *at = end;
    return *microseconds <= 1e30;
}

bool tau_take_table_row(struct tau_place place, char **at, bool has_stddev, struct tau_row *row)
{
    double numbers[4] = { [3] = NAN };
    char *rest = *at;
    bool (*take)(char **, double *) = is_time(place) ? take_time : words_take_number;
    if (!words_take_amounts(&rest, numbers, 1) || !take(&rest, &row->self) ||
        !take(&rest, &row->total))
        return false;
    char *counts = rest;
    if (words_take_amounts(&rest, numbers, 3 + has_stddev) != 3 + has_stddev)
        return false;
    if (numbers[0] >= 1e6 && memchr(counts, 'E', (size_t)(rest - counts)))
        intake_note(place.intake, "rounded-counts",
                    "pprof has rounded counts of a million or more to six digits.");
    row->calls = numbers[0];
    row->child_calls = numbers[1];
    row->self_stddev = numbers[3];
    *at = words_skip_blanks(rest);
    return true;
}

/* TAU numbers nodes, and the threads of each, from 0. One thread alone was chosen on purpose. */
static void notice_missing_threads(struct intake *intake)
{
    const struct profile *profile = intake_profile(intake);
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(profile->threads, thread, i);
        int32_t rank = PROFILE_ROW(profile->processes, process, thread->process)->rank;
        g_hash_table_add(present, g_strdup_printf("rank %d", rank));
        g_hash_table_add(present, g_strdup_printf("thread %d of rank %d", thread->tid, rank));
        if (rank > 0)
            g_ptr_array_add(expected, g_strdup_printf("rank %d", rank - 1));
        if (thread->tid > 0)
            g_ptr_array_add(expected,
                            g_strdup_printf("thread %d of rank %d", thread->tid - 1, rank));
    }
    for (guint i = 0; i < expected->len && profile->threads->len > 1; i++)
        if (!g_hash_table_contains(present, expected->pdata[i]))
            intake_note(intake, "missing-threads",
                        "There is nothing from %s, so the figures are of only part of the run.",
                        (char *)expected->pdata[i]);
}

void tau_finish(struct intake *intake)
{
    struct profile *profile = intake_profile(intake);
    /* A sample names the file of its line, which may have been inlined from a header. */
    namesakes_join(profile, namesakes_test_by_source);
    double calls = 0, seconds[INTAKE_MAX_MEASURES] = { 0 }, most_s = 0;
    intake_run(intake)->is_flat = true;
    notice_missing_threads(intake);
    for (guint i = 0; i < profile->counts->len; i++)
        calls += (double)PROFILE_ROW(profile->counts, count, i)->calls;
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        if (g_str_equal(PROFILE_ROW(profile->measures, measure, cost->measure)->unit, "s"))
            most_s = fmax(most_s, seconds[cost->measure % INTAKE_MAX_MEASURES] += cost->value);
    }
    if (most_s > 0 && calls * CALL_COST_S > most_s / 4 && calls * CALL_COST_S < 4 * most_s)
        intake_note(
            intake, "foreign-overhead",
            "There is a call every %.2g µs, and timing one costs TAU a quarter of a microsecond or "
            "more. If TAU measured this, the short functions' times are mostly its own.",
            1e6 * most_s / calls);
}
