#include "analysis/compare/totals.h"

#include "base/fail.h"

#include <math.h>

static double read_wall(const struct run *run)
{
    return run->wall_s;
}

static double read_cpu(const struct run *run)
{
    return run->user_s + run->system_s;
}

static double read_user(const struct run *run)
{
    return run->user_s;
}

static double read_system(const struct run *run)
{
    return run->system_s;
}

static double read_peak(const struct run *run)
{
    return run->peak_bytes > 0 ? (double)run->peak_bytes : NAN;
}

/* These need no samples, so they are known even in the runs of `compare --bare`. */
static const struct run_figure {
    const char *name, *label, *unit;
    double (*read)(const struct run *run);
} run_figures[] = {
    { .name = METRIC_WALL, .label = "real time", .unit = UNIT_SECONDS, .read = read_wall },
    { .name = MEASURE_CPU, .label = "CPU time", .unit = UNIT_SECONDS, .read = read_cpu },
    { .name = "user", .label = "user time", .unit = UNIT_SECONDS, .read = read_user },
    { .name = "system", .label = "system time", .unit = UNIT_SECONDS, .read = read_system },
    { .name = TOTAL_MAX_RSS, .label = "peak memory", .unit = UNIT_BYTES, .read = read_peak },
};

static const struct run_figure *find_run_figure(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(run_figures); i++)
        if (!name || g_str_equal(run_figures[i].name, name))
            return &run_figures[i];
    return NULL;
}

bool totals_is_of_run(const char *name)
{
    return find_run_figure(name);
}

static struct totals totals_new(const char *name, const char *label, const char *unit)
{
    return (struct totals){ name, label, unit, g_array_new(false, false, sizeof(double)) };
}

static struct totals read_runs(const struct profile *profile, const struct run_figure *figure)
{
    struct totals totals = totals_new(figure->name, figure->label, figure->unit);
    for (guint i = 0; i < profile->runs->len; i++) {
        const struct run *run = PROFILE_ROW(profile->runs, run, i);
        if (run->gives_times)
            profile_add(totals.values, &(double){ figure->read(run) });
    }
    return totals;
}

static struct totals add_up_metric(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    struct totals totals =
        totals_new(scope->metric->name, scope->metric->label, scope->metric->unit);
    g_autofree double *sums = g_new0(double, profile->runs->len);
    for (struct spending s = scope_spending(scope, totals.name); spending_next(&s);)
        sums[profile_process_of(profile, s.cost->thread)->run] += s.cost->value;
    g_autofree bool *is_used = scope_find_runs(profile, scope->metric);
    for (guint i = 0; i < profile->runs->len; i++)
        if (is_used[i])
            profile_add(totals.values, &sums[i]);
    return totals;
}

static bool refuse(const struct profile *profile, const char *name, GError **err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(run_figures); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", run_figures[i].name);
    g_autoptr(GPtrArray) metrics = measures_list_metrics(profile);
    for (guint i = 0; i < metrics->len; i++) {
        const struct measure *metric = metrics->pdata[i];
        if (!find_run_figure(metric->name))
            g_string_append_printf(names, ", %s", metric->name);
    }
    return fail(err, "there is no total '%s' to compare by; choose one of %s", name, names->str);
}

bool totals_find(const struct profile *profile, struct selection selection, const char *name,
                 struct totals *totals, GError **err)
{
    const struct run_figure *figure = find_run_figure(name);
    bool is_metric = name && measures_find_metric(profile, name);
    if (figure) {
        *totals = read_runs(profile, figure);
        /* Another tool's file may lack the kernel's figure, yet have a metric of that name. */
        if (!isnan(totals_mean(totals)) || !is_metric ||
            measure_is_thread_time(measures_find_metric(profile, name)))
            return true;
        totals_clear(totals);
    }
    if (!is_metric)
        return refuse(profile, name, err);
    selection.metric = name;
    selection.peaks = PEAK_OF_EACH_RUN;
    g_autoptr(Scope) scope = scope_new(profile, selection, err);
    if (scope)
        *totals = add_up_metric(scope);
    return scope;
}

void totals_clear(struct totals *totals)
{
    g_clear_pointer(&totals->values, g_array_unref);
}

double totals_mean(const struct totals *totals)
{
    double sum = 0;
    for (guint i = 0; i < totals->values->len; i++)
        sum += g_array_index(totals->values, double, i);
    return totals->values->len ? sum / totals->values->len : NAN;
}
