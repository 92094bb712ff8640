#include "analysis/compare/series.h"

#include "analysis/calls/calls.h"
#include "analysis/overview.h"
#include "analysis/waits/idleness.h"
#include "analysis/waits/waits.h"

#include <math.h>

struct collector {
    struct side_metrics *metrics;
    const struct scope *scope;
    const struct profile *profile;
    const struct match *matches;
    GStringChunk *names;
    /* Maps a run to its index among those that supply the current topic, of which there are `runs`.
     */
    int32_t *turns;
    int32_t runs;
};

static void series_free(void *data)
{
    struct series *series = data;
    g_free(series->amounts);
    g_free(series);
}

/* Returns the series for `key`, which must be interned in the comparison's names. A new series
 * starts as a copy of `first`. */
static struct series *series_of(struct collector *collector, enum change_topic topic,
                                const char *key, struct series first)
{
    struct series *series = g_hash_table_lookup(collector->metrics->topics[topic], key);
    if (!series) {
        series = g_memdup2(&first, sizeof first);
        g_hash_table_insert(collector->metrics->topics[topic], (void *)key, series);
    }
    return series;
}

static const char *key_of(struct collector *collector, const char *kind, const char *name)
{
    g_autofree char *key = g_strjoin("/", kind ? kind : "", name, NULL);
    return g_string_chunk_insert_const(collector->names, key);
}

static void add(struct collector *collector, struct series *series, int32_t thread, double amount,
                double samples)
{
    const struct profile *profile = collector->profile;
    int32_t runs = collector->runs;
    int32_t process = PROFILE_ROW(profile->threads, thread, thread)->process;
    if (!series->amounts)
        series->amounts = g_new0(double, runs);
    series->amounts[collector->turns[PROFILE_ROW(profile->processes, process, process)->run]] +=
        amount;
    series->mean += amount / runs;
    series->samples += samples;
}

/* A .part clone is called by its own function, or by a caller into which the rest of the
 * function was inlined. So if only the clone has calls, they are merely a lower bound, and the
 * function's calls are unknown. */
static void add_calls(struct collector *collector, struct series *const *by_function)
{
    const GArray *functions = collector->profile->functions;
    g_autofree double *calls = calls_received(collector->scope);
    for (guint i = 0; i < functions->len; i++) {
        bool is_inlined = PROFILE_ROW(functions, function, i)->kind == FUNCTION_INLINED;
        by_function[i]->was_inlined |= is_inlined;
        if (!collector->matches[i].is_part && (!is_inlined || collector->scope->selection.inlines))
            by_function[i]->calls += calls[i];
    }
    for (guint i = 0; i < functions->len; i++) {
        bool is_inlined = PROFILE_ROW(functions, function, i)->kind == FUNCTION_INLINED;
        struct location location = location_of_function(collector->profile, (int32_t)i);
        bool is_unknown =
            is_inlined ? !side_metrics_would_count(collector->metrics,
                                                   location_module(collector->profile, &location))
                       : collector->matches[i].is_part && calls[i] != 0;
        if (is_unknown && by_function[i]->calls == 0)
            by_function[i]->calls = NAN;
    }
}

static void collect_functions(struct collector *collector)
{
    const struct scope *scope = collector->scope;
    const struct profile *profile = collector->profile;
    g_autofree struct series **by_function = g_new(struct series *, profile->functions->len);
    for (int32_t i = 0; i < (int32_t)profile->functions->len; i++) {
        const struct match *match = &collector->matches[i];
        struct location location = location_of_function(profile, i);
        by_function[i] = series_of(
            collector, TOPIC_FUNCTIONS, match->key,
            (struct series){ match->name, .location = location, .is_exact = !scope->samples });
        if (location.file && location_function(profile, &location)->kind == FUNCTION_REAL &&
            !match->is_part)
            by_function[i]->location = location;
    }
    add_calls(collector, by_function);
    for (int32_t node = 0; node < (int32_t)profile->nodes->len; node++)
        by_function[scope_function(scope, node)]->was_seen = true;
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        add(collector, by_function[scope_function(scope, s.cost->node)], s.cost->thread,
            s.cost->value, (double)s.samples);
}

static struct series *series_of_wait(struct collector *collector, struct wait wait, int32_t node)
{
    struct series first = { MARKER_UNSAMPLED, wait_kind_names[wait.kind],
                            location_of_node(collector->profile, node), .calls = NAN,
                            .wait = wait };
    const char *where = first.name;
    if (first.location.function != PROFILE_NONE) {
        first.name = collector->matches[first.location.function].name;
        where = collector->matches[first.location.function].key;
        first.location = location_of_function(collector->profile, first.location.function);
    }
    return series_of(collector, TOPIC_WAITS, key_of(collector, first.kind, where), first);
}

static void collect_waits(struct collector *collector)
{
    const struct profile *profile = collector->profile;
    g_autofree int32_t *responsible = location_find_responsible(profile);
    g_autofree bool *is_idle = idleness_of_costs(collector->scope);
    for (struct spending s = scope_spending(collector->scope, MEASURE_BLOCKED);
         spending_next(&s);) {
        struct wait wait = wait_of(profile, s.cost);
        struct series *series = series_of_wait(collector, wait, responsible[s.cost->node]);
        add(collector, series, s.cost->thread, s.cost->value, spending_effective_samples(&s));
        series->wait.call = series->wait.call == wait.call ? wait.call : NULL;
        series->wait.object = series->wait.object == wait.object ? wait.object : NULL;
        if (is_idle[cost_index(profile, s.cost)])
            series->idle += s.cost->value / collector->metrics->side->runs;
    }
}

static void add_exact(struct collector *collector, enum change_topic topic, struct series first,
                      int32_t thread, double seconds, int64_t calls)
{
    if (collector->scope->time_weights[thread] == 0)
        return;
    first.is_exact = first.was_seen = true;
    struct series *series =
        series_of(collector, topic, key_of(collector, first.kind, first.name), first);
    add(collector, series, thread, seconds, 0);
    series->calls += (double)calls;
}

/* Dividing once at the end avoids rounding errors in means that are whole numbers. */
static void average_calls(struct collector *collector, enum change_topic topic)
{
    g_autoptr(GList) all = g_hash_table_get_values(collector->metrics->topics[topic]);
    for (const GList *at = all; at; at = at->next)
        ((struct series *)at->data)->calls /= collector->metrics->side->runs;
}

static void collect_gpu(struct collector *collector)
{
    const GArray *activities = collector->profile->gpu_activities;
    for (guint i = 0; i < activities->len; i++) {
        const struct gpu_activity *work = PROFILE_ROW(activities, gpu_activity, i);
        if (work->device != PROFILE_NONE)
            add_exact(collector, TOPIC_GPU,
                      (struct series){ work->name, gpu_kind_names[work->kind],
                                       .location.function = PROFILE_NONE },
                      work->thread, work->n > 0 ? (double)work->n * work->mean_s : 0, work->calls);
    }
    average_calls(collector, TOPIC_GPU);
}

static void collect_zones(struct collector *collector)
{
    const struct profile *profile = collector->profile;
    for (guint i = 0; i < profile->zone_times->len; i++) {
        const struct zone_time *time = PROFILE_ROW(profile->zone_times, zone_time, i);
        const struct zone *zone = PROFILE_ROW(profile->zones, zone, time->zone);
        add_exact(
            collector, TOPIC_ZONES,
            (struct series){ zone->name, .location = { PROFILE_NONE, zone->line, zone->file } },
            time->thread, time->self_s, time->calls);
    }
    average_calls(collector, TOPIC_ZONES);
}

static GHashTable *find_counted_libraries(const struct scope *scope)
{
    struct health health = overview_health(scope);
    if (health.counted_threads == 0 || health.uncounted_threads > 0)
        return NULL;
    GHashTable *libraries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < scope->profile->modules->len; i++) {
        const struct module *module = PROFILE_ROW(scope->profile->modules, module, i);
        char *library = matching_library(module);
        bool is_counted = !module->not_counted || g_hash_table_lookup(libraries, library);
        g_hash_table_insert(libraries, library, GINT_TO_POINTER(is_counted));
    }
    return libraries;
}

bool side_metrics_would_count(const struct side_metrics *metrics, const struct module *module)
{
    g_autofree char *library = matching_library(module);
    void *is_counted = NULL;
    return metrics->counted_libraries &&
           (!g_hash_table_lookup_extended(metrics->counted_libraries, library, NULL, &is_counted) ||
            is_counted);
}

static void use_runs_of(struct collector *collector, const struct measure *metric)
{
    g_autofree bool *is_used = scope_find_runs(collector->profile, metric);
    collector->runs = 0;
    for (guint i = 0; i < collector->profile->runs->len; i++)
        collector->turns[i] = is_used[i] ? collector->runs++ : PROFILE_NONE;
}

struct side_metrics *side_metrics_new(const struct side *side, const struct match *matches,
                                      GStringChunk *names)
{
    struct side_metrics *metrics = g_new(struct side_metrics, 1);
    *metrics =
        (struct side_metrics){ side, .counted_libraries = find_counted_libraries(side->scope) };
    for (enum change_topic topic = 0; topic < TOPIC_COUNT; topic++)
        metrics->topics[topic] = g_hash_table_new_full(NULL, NULL, NULL, series_free);

    g_autofree int32_t *turns = g_new(int32_t, side->profile->runs->len);
    struct collector collector = { .metrics = metrics,
                                   .scope = side->scope,
                                   .profile = side->profile,
                                   .matches = matches,
                                   .names = names,
                                   .turns = turns };
    use_runs_of(&collector, side->metric);
    collect_functions(&collector);
    if (!measures_divide_wall(side->profile))
        return metrics;
    use_runs_of(&collector, measures_find_metric(side->profile, METRIC_WALL));
    collect_waits(&collector);
    collect_gpu(&collector);
    collect_zones(&collector);
    return metrics;
}

void side_metrics_free(struct side_metrics *metrics)
{
    for (enum change_topic topic = 0; topic < TOPIC_COUNT; topic++)
        g_hash_table_unref(metrics->topics[topic]);
    g_clear_pointer(&metrics->counted_libraries, g_hash_table_unref);
    g_free(metrics);
}
