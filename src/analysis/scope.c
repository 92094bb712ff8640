#include "analysis/scope.h"

#include "analysis/ids.h"
#include "base/fail.h"

#include <math.h>
#include <string.h>

static bool is_foreign(const struct profile *profile)
{
    return profile->runs->len && PROFILE_ROW(profile->runs, run, 0)->origin;
}

static bool is_part_of_wall(const char *measure)
{
    static const char *const parts[] = { MEASURE_CPU, MEASURE_RUNNABLE, MEASURE_BLOCKED, NULL };
    return g_strv_contains(parts, measure);
}

/* Only in tare's own profiles is wall time a sum of measures. Another tool's "wall" is a measure by
 * itself, which already includes its "cpu". */
static bool metric_includes(const struct profile *profile, const char *metric, const char *measure)
{
    return strcmp(metric, measure) == 0 ||
           (strcmp(metric, METRIC_WALL) == 0 && !is_foreign(profile) && is_part_of_wall(measure));
}

static bool choose_metric(struct scope *scope, GError **err)
{
    const GArray *measures = scope->profile->measures;
    const char **metric = &scope->selection.metric;
    if (!*metric)
        *metric = measures->len ? PROFILE_ROW(measures, measure, 0)->name : MEASURE_CPU;
    /* A run that never waited need not list the measure. */
    if ((!is_foreign(scope->profile) || measures->len == 0) &&
        (strcmp(*metric, METRIC_WALL) == 0 || is_part_of_wall(*metric))) {
        scope->unit = "s";
        return true;
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (unsigned i = 0; i < measures->len; i++) {
        const struct measure *measure = PROFILE_ROW(measures, measure, i);
        if (strcmp(measure->name, *metric) == 0) {
            scope->unit = measure->unit;
            return true;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", measure->name);
    }
    return fail(err, "the profile has no metric '%s'; it has %s%s", *metric, known->str,
                is_foreign(scope->profile) ? "" : ", " METRIC_WALL);
}

static bool is_selected(const struct selection *selection, const struct process *process,
                        const struct thread *thread)
{
    if (selection->rank != PROFILE_NONE && process->rank != selection->rank)
        return false;
    if (!selection->thread || g_strcmp0(selection->thread, thread->name) == 0)
        return true;
    gint64 tid;
    return g_ascii_string_to_signed(selection->thread, 10, 0, INT32_MAX, &tid, NULL) &&
           tid == thread->tid;
}

/* An exec gives a process new rows, but its thread goes on. */
static bool continues_after_exec(const struct profile *profile, int32_t thread)
{
    const struct process *process = profile_process_of(profile, thread);
    return process->parent != PROFILE_NONE && process->pid != PROFILE_NONE &&
           PROFILE_ROW(profile->threads, thread, thread)->tid == process->pid &&
           PROFILE_ROW(profile->processes, process, process->parent)->pid == process->pid;
}

struct census {
    int32_t runs, threads, ranks; /* The last two are those of the mean run. */
};

/* Fills in the weights for times or for counts. */
static struct census weigh(const struct scope *scope, bool for_counts, double *weights)
{
    const struct profile *profile = scope->profile;
    g_autofree bool *has_threads = g_new0(bool, profile->runs->len);
    g_auto(Ids) ranks = IDS_INIT;
    int32_t threads = 0, runs = 0;
    for (int32_t i = 0; i < (int32_t)profile->threads->len; i++) {
        const struct process *process = profile_process_of(profile, i);
        const struct run *run = PROFILE_ROW(profile->runs, run, process->run);
        weights[i] =
            (for_counts ? run->gives_counts : run->gives_times) &&
            is_selected(&scope->selection, process, PROFILE_ROW(profile->threads, thread, i));
        if (weights[i] == 0)
            continue;
        threads += scope->selection.thread || !continues_after_exec(profile, i);
        runs += !has_threads[process->run];
        has_threads[process->run] = true;
        if (process->rank != PROFILE_NONE && !run->origin && !scope->selection.thread)
            ids_of_pair(&ranks, process->run, process->rank);
    }
    if (runs == 0)
        return (struct census){ 0 };
    threads = MAX(threads, runs);
    /* MPI's own idle threads would thin out a mean of threads, and a launcher is no rank. */
    bool is_by_rank = scope->selection.mean && ranks.count > runs;
    for (int32_t i = 0; i < (int32_t)profile->threads->len; i++) {
        weights[i] /= is_by_rank ? ranks.count : scope->selection.mean ? threads : runs;
        if (is_by_rank && profile_process_of(profile, i)->rank == PROFILE_NONE)
            weights[i] = 0;
    }
    return (struct census){ runs, (threads + runs / 2) / runs, (ranks.count + runs - 1) / runs };
}

static bool choose_threads(struct scope *scope, GError **err)
{
    const struct selection *selection = &scope->selection;
    scope->time_weights = g_new(double, scope->profile->threads->len);
    scope->count_weights = g_new(double, scope->profile->threads->len);
    struct census timed = weigh(scope, false, scope->time_weights);
    scope->runs = timed.runs;
    scope->threads = timed.threads;
    scope->ranks = timed.ranks;
    if (weigh(scope, true, scope->count_weights).threads || scope->threads)
        return true;
    if (selection->thread)
        return fail(err, "no thread has the id or name '%s'%s; see 'tare report --view threads'",
                    selection->thread, selection->rank == PROFILE_NONE ? "" : " in that rank");
    if (selection->rank != PROFILE_NONE)
        return fail(err, "the profile has no rank %d", selection->rank);
    return true;
}

static int32_t *find_owners(const struct profile *profile, bool inlines)
{
    int32_t *owners = g_new(int32_t, profile->nodes->len);
    for (int32_t i = 0; i < (int32_t)profile->nodes->len; i++) {
        const struct node *node = PROFILE_ROW(profile->nodes, node, i);
        const struct function *function = PROFILE_ROW(profile->functions, function, node->function);
        bool folds = !inlines && function->kind == FUNCTION_INLINED && node->parent != PROFILE_NONE;
        owners[i] = folds ? owners[node->parent] : i;
    }
    return owners;
}

static struct scope *add_up(struct scope *scope)
{
    scope->owners = find_owners(scope->profile, scope->selection.inlines);
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);) {
        scope->spent += s.value;
        scope->samples += s.samples;
    }
    return scope;
}

struct scope *scope_of_thread(const struct scope *scope, int32_t thread)
{
    guint count = scope->profile->threads->len;
    struct scope own = { scope->profile,        scope->selection,      scope->unit,
                         g_new0(double, count), g_new0(double, count), .runs = 1,
                         .threads = 1 };
    own.time_weights[thread] = 1;
    own.count_weights[thread] = scope->count_weights[thread] > 0;
    return add_up(g_memdup2(&own, sizeof own));
}

struct scope *scope_new(const struct profile *profile, struct selection selection, GError **err)
{
    g_autoptr(Scope) scope = g_new0(struct scope, 1);
    scope->profile = profile;
    scope->selection = selection;
    if (!choose_metric(scope, err) || !choose_threads(scope, err))
        return NULL;
    return add_up(g_steal_pointer(&scope));
}

void scope_free(struct scope *scope)
{
    g_free(scope->time_weights);
    g_free(scope->count_weights);
    g_free(scope->owners);
    g_free(scope);
}

struct spending scope_spending(const struct scope *scope, const char *metric)
{
    return (struct spending){ .scope = scope, .metric = metric, .last_measure = PROFILE_NONE };
}

bool spending_next(struct spending *spending)
{
    const struct profile *profile = spending->scope->profile;
    while (spending->next < profile->costs->len) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, spending->next++);
        if (cost->measure != spending->last_measure) {
            spending->last_measure = cost->measure;
            spending->wants_last_measure =
                metric_includes(profile, spending->metric,
                                PROFILE_ROW(profile->measures, measure, cost->measure)->name);
        }
        double weight = spending->scope->time_weights[cost->thread];
        if (spending->wants_last_measure && weight > 0) {
            spending->cost = cost;
            spending->value = cost->value * weight;
            spending->samples = CLAMP(cost->samples, 0, UINT32_MAX); /* No sum can overflow. */
            return true;
        }
    }
    return false;
}

double spending_effective_samples(const struct spending *spending)
{
    const double wait_precision_s = 0.004; /* The recorder polls about 250 times a second. */
    double samples = (double)spending->samples;
    bool is_polled =
        spending->cost->wait != PROFILE_NONE || g_str_equal(spending->metric, MEASURE_RUNNABLE);
    return is_polled ? fmax(samples, spending->cost->value / wait_precision_s) : samples;
}
