#include "analysis/series.h"

#include "analysis/calls.h"
#include "analysis/idleness.h"
#include "analysis/overview.h"
#include "analysis/waits.h"

#include <math.h>

struct gatherer {
    struct dossier *dossier;
    const struct scope *scope;
    const struct profile *profile;
    const struct match *matches;
    GStringChunk *names;
    int32_t *turns; /* For each run, its place among those that give times. */
};

static void series_free(void *data)
{
    struct series *series = data;
    g_free(series->amounts);
    g_free(series);
}

/* The key must be one of the comparison's names. */
static struct series *series_of(struct gatherer *gatherer, enum topic topic, const char *key,
                                struct series first)
{
    struct series *series = g_hash_table_lookup(gatherer->dossier->topics[topic], key);
    if (!series) {
        series = g_memdup2(&first, sizeof first);
        g_hash_table_insert(gatherer->dossier->topics[topic], (void *)key, series);
    }
    return series;
}

static const char *key_of(struct gatherer *gatherer, const char *kind, const char *name)
{
    g_autofree char *key = g_strjoin("/", kind ? kind : "", name, NULL);
    return g_string_chunk_insert_const(gatherer->names, key);
}

static void add(struct gatherer *gatherer, struct series *series, int32_t thread, double amount,
                double samples)
{
    const struct profile *profile = gatherer->profile;
    int32_t runs = gatherer->dossier->side->runs;
    int32_t process = PROFILE_ROW(profile->threads, thread, thread)->process;
    if (!series->amounts)
        series->amounts = g_new0(double, runs);
    series->amounts[gatherer->turns[PROFILE_ROW(profile->processes, process, process)->run]] +=
        amount;
    series->mean += amount / runs;
    series->samples += samples;
}

/* A part runs when its function calls it, or when the rest of the function has been inlined into a
 * caller. So alone, its calls say only that there were at least as many. */
static void add_calls(struct gatherer *gatherer, struct series *const *by_function)
{
    const GArray *functions = gatherer->profile->functions;
    g_autofree double *calls = calls_received(gatherer->scope);
    for (guint i = 0; i < functions->len; i++) {
        bool is_inlined = PROFILE_ROW(functions, function, i)->kind == FUNCTION_INLINED;
        by_function[i]->was_inlined |= is_inlined;
        if (!gatherer->matches[i].is_part && (!is_inlined || gatherer->scope->selection.inlines))
            by_function[i]->calls += calls[i];
    }
    for (guint i = 0; i < functions->len; i++) {
        bool is_inlined = PROFILE_ROW(functions, function, i)->kind == FUNCTION_INLINED;
        struct site site = site_of_function(gatherer->profile, (int32_t)i);
        bool is_unknown = is_inlined ? !dossier_would_count(gatherer->dossier,
                                                            site_module(gatherer->profile, &site))
                                     : gatherer->matches[i].is_part && calls[i] != 0;
        if (is_unknown && by_function[i]->calls == 0)
            by_function[i]->calls = NAN;
    }
}

static void gather_functions(struct gatherer *gatherer)
{
    const struct scope *scope = gatherer->scope;
    const struct profile *profile = gatherer->profile;
    g_autofree struct series **by_function = g_new(struct series *, profile->functions->len);
    for (int32_t i = 0; i < (int32_t)profile->functions->len; i++) {
        const struct match *match = &gatherer->matches[i];
        struct site site = site_of_function(profile, i);
        by_function[i] =
            series_of(gatherer, TOPIC_FUNCTIONS, match->key,
                      (struct series){ match->name, .site = site, .is_exact = !scope->samples });
        if (site.file && site_function(profile, &site)->kind == FUNCTION_REAL && !match->is_part)
            by_function[i]->site = site;
    }
    add_calls(gatherer, by_function);
    for (int32_t node = 0; node < (int32_t)profile->nodes->len; node++)
        by_function[scope_function(scope, node)]->was_seen = true;
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        add(gatherer, by_function[scope_function(scope, s.cost->node)], s.cost->thread,
            s.cost->value, (double)s.samples);
}

static struct series *series_of_wait(struct gatherer *gatherer, struct wait wait, int32_t node)
{
    struct series first = { MARKER_UNSAMPLED, wait_kind_names[wait.kind],
                            site_of_node(gatherer->profile, node), .calls = NAN, .wait = wait };
    const char *where = first.name;
    if (first.site.function != PROFILE_NONE) {
        first.name = gatherer->matches[first.site.function].name;
        where = gatherer->matches[first.site.function].key;
        first.site = site_of_function(gatherer->profile, first.site.function);
    }
    return series_of(gatherer, TOPIC_WAITS, key_of(gatherer, first.kind, where), first);
}

static void gather_waits(struct gatherer *gatherer)
{
    const struct profile *profile = gatherer->profile;
    g_autofree int32_t *responsible = site_find_responsible(profile);
    g_autofree uint8_t *idleness = idleness_of_threads(gatherer->scope);
    for (struct spending s = scope_spending(gatherer->scope, MEASURE_BLOCKED); spending_next(&s);) {
        struct wait wait = wait_of(profile, s.cost);
        struct series *series = series_of_wait(gatherer, wait, responsible[s.cost->node]);
        add(gatherer, series, s.cost->thread, s.cost->value, spending_effective_samples(&s));
        series->wait.call = series->wait.call == wait.call ? wait.call : NULL;
        series->wait.object = series->wait.object == wait.object ? wait.object : NULL;
        if (idleness_is_idle(profile, idleness, s.cost))
            series->idle += s.cost->value / gatherer->dossier->side->runs;
    }
}

static void add_exact(struct gatherer *gatherer, enum topic topic, struct series first,
                      int32_t thread, double seconds, int64_t calls)
{
    if (gatherer->scope->time_weights[thread] == 0)
        return;
    first.is_exact = first.was_seen = true;
    struct series *series =
        series_of(gatherer, topic, key_of(gatherer, first.kind, first.name), first);
    add(gatherer, series, thread, seconds, 0);
    series->calls += (double)calls;
}

/* Dividing last keeps whole means whole. */
static void average_calls(struct gatherer *gatherer, enum topic topic)
{
    g_autoptr(GList) all = g_hash_table_get_values(gatherer->dossier->topics[topic]);
    for (const GList *at = all; at; at = at->next)
        ((struct series *)at->data)->calls /= gatherer->dossier->side->runs;
}

static void gather_gpu(struct gatherer *gatherer)
{
    const GArray *activities = gatherer->profile->gpu_activities;
    for (guint i = 0; i < activities->len; i++) {
        const struct gpu_activity *work = PROFILE_ROW(activities, gpu_activity, i);
        if (work->device != PROFILE_NONE)
            add_exact(gatherer, TOPIC_GPU,
                      (struct series){ work->name, gpu_kind_names[work->kind],
                                       .site.function = PROFILE_NONE },
                      work->thread, work->n > 0 ? (double)work->n * work->mean_s : 0, work->calls);
    }
    average_calls(gatherer, TOPIC_GPU);
}

static void gather_zones(struct gatherer *gatherer)
{
    const struct profile *profile = gatherer->profile;
    for (guint i = 0; i < profile->zone_times->len; i++) {
        const struct zone_time *time = PROFILE_ROW(profile->zone_times, zone_time, i);
        const struct zone *zone = PROFILE_ROW(profile->zones, zone, time->zone);
        add_exact(gatherer, TOPIC_ZONES,
                  (struct series){ zone->name, .site = { PROFILE_NONE, zone->line, zone->file } },
                  time->thread, time->self_s, time->calls);
    }
    average_calls(gatherer, TOPIC_ZONES);
}

static GHashTable *find_counted_homes(const struct scope *scope)
{
    struct health health = overview_health(scope);
    if (health.counted_threads == 0 || health.uncounted_threads > 0)
        return NULL;
    GHashTable *homes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < scope->profile->modules->len; i++) {
        const struct module *module = PROFILE_ROW(scope->profile->modules, module, i);
        char *home = matching_home(module);
        bool is_counted = !module->not_counted || g_hash_table_lookup(homes, home);
        g_hash_table_insert(homes, home, GINT_TO_POINTER(is_counted));
    }
    return homes;
}

bool dossier_would_count(const struct dossier *dossier, const struct module *module)
{
    g_autofree char *home = matching_home(module);
    void *is_counted = NULL;
    return dossier->counted_homes &&
           (!g_hash_table_lookup_extended(dossier->counted_homes, home, NULL, &is_counted) ||
            is_counted);
}

struct dossier *dossier_new(const struct side *side, const struct match *matches,
                            GStringChunk *names)
{
    struct dossier *dossier = g_new(struct dossier, 1);
    *dossier = (struct dossier){ side, .counted_homes = find_counted_homes(side->scope) };
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        dossier->topics[topic] = g_hash_table_new_full(NULL, NULL, NULL, series_free);

    const GArray *runs = side->profile->runs;
    g_autofree int32_t *turns = g_new(int32_t, runs->len);
    for (int32_t i = 0, next = 0; i < (int32_t)runs->len; i++)
        turns[i] = PROFILE_ROW(runs, run, i)->gives_times ? next++ : PROFILE_NONE;
    struct gatherer gatherer = { dossier, side->scope, side->profile, matches, names, turns };
    gather_functions(&gatherer);
    gather_waits(&gatherer);
    gather_gpu(&gatherer);
    gather_zones(&gatherer);
    return dossier;
}

void dossier_free(struct dossier *dossier)
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        g_hash_table_unref(dossier->topics[topic]);
    g_clear_pointer(&dossier->counted_homes, g_hash_table_unref);
    g_free(dossier);
}
