#include "analysis/waits/critical_path.h"

#include "analysis/aggregate.h"
#include "base/interner.h"

bool critical_path_is_known(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    int32_t measure = measures_find(profile, MEASURE_CRITICAL);
    if (measure == PROFILE_NONE || !measures_divide_wall(profile))
        return false;
    for (guint i = 0; i < profile->processes->len; i++)
        if (PROFILE_ROW(profile->processes, process, i)->rank != PROFILE_NONE)
            return false;
    return scope->measure_weights[measure].runs > 0;
}

double critical_path_length_s(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autofree bool *has_path =
        scope_find_runs(profile, measures_find_metric(profile, MEASURE_CRITICAL));
    double sum_s = 0, runs = 0;
    for (guint i = 0; i < profile->runs->len; i++) {
        sum_s += has_path[i] ? PROFILE_ROW(profile->runs, run, i)->wall_s : 0;
        runs += has_path[i];
    }
    return sum_s / runs;
}

enum activity critical_path_activity(const struct profile *profile, const struct cost *cost)
{
    if (cost->wait == PROFILE_NONE)
        return ACTIVITY_COMPUTING;
    const struct wait *wait = PROFILE_ROW(profile->waits, wait, cost->wait);
    if (wait->kind == WAIT_GPU)
        return (enum activity)WAIT_GPU;
    if (g_strcmp0(wait->call, WAIT_CALL_CORE) == 0)
        return ACTIVITY_QUEUED;
    if (g_strcmp0(wait->call, WAIT_CALL_TARE) == 0)
        return ACTIVITY_UNKNOWN;
    if (g_strcmp0(wait->call, WAIT_CALL_SPINNING) == 0)
        return ACTIVITY_SPINNING;
    int32_t function = PROFILE_ROW(profile->nodes, node, cost->node)->function;
    bool has_stack = PROFILE_ROW(profile->functions, function, function)->kind != FUNCTION_MARKER;
    return wait->kind == WAIT_OTHER && !has_stack ? ACTIVITY_UNKNOWN : (enum activity)wait->kind;
}

static int compare_parts(const void *first, const void *second)
{
    const struct path_part *a = first, *b = second;
    return compare_descending(a->seconds, b->seconds);
}

/* Adds to the sum that `sums` keeps for a part and a detail of it, and returns that sum. */
static double add_to(struct interner *keys, GArray *sums, int32_t part, int32_t detail,
                     double seconds)
{
    int32_t id = interner_row_of_pair(keys, part, detail);
    g_array_set_size(sums, keys->count);
    return g_array_index(sums, double, id) += seconds;
}

struct growing_part {
    struct path_part part;
    double line_s, object_s; /* The time of the line and of the object that the part names. */
};

static GArray *finish(const struct profile *profile, const GArray *growing)
{
    g_autofree double *function_s = g_new0(double, profile->functions->len + 1);
    for (guint i = 0; i < growing->len; i++) {
        const struct path_part *part = &PROFILE_ROW(growing, growing_part, i)->part;
        function_s[part->location.function + 1] += part->seconds;
    }
    GArray *parts = g_array_new(false, false, sizeof(struct path_part));
    for (guint i = 0; i < growing->len; i++) {
        const struct growing_part *grown = PROFILE_ROW(growing, growing_part, i);
        struct path_part part = grown->part;
        part.function_s = function_s[part.location.function + 1];
        if (grown->object_s < part.seconds / 2)
            part.wait.object = WAIT_OTHER_OBJECTS;
        if (part.activity == ACTIVITY_COMPUTING || part.activity == ACTIVITY_QUEUED)
            part.location = location_of_function(profile, part.location.function);
        profile_add(parts, &part);
    }
    g_array_sort(parts, compare_parts);
    return parts;
}

GArray *critical_path_parts(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autofree int32_t *responsible = location_find_responsible(profile);
    g_auto(Interner) ids = { 0 }, names = { 0 }, lines = { 0 }, objects = { 0 };
    g_autoptr(GArray) growing = g_array_new(false, true, sizeof(struct growing_part));
    g_autoptr(GArray) line_sums = g_array_new(false, true, sizeof(double));
    g_autoptr(GArray) object_sums = g_array_new(false, true, sizeof(double));
    for (struct spending s = scope_spending(scope, MEASURE_CRITICAL); spending_next(&s);) {
        if (!(s.value > 0))
            continue;
        struct location location = location_of_responsible(profile, responsible, s.cost->node);
        struct wait wait = wait_of(profile, s.cost);
        enum activity activity = critical_path_activity(profile, s.cost);
        int32_t id = interner_row_of_pair(&ids, activity, location.function);
        g_array_set_size(growing, ids.count);
        struct growing_part *grown = PROFILE_ROW(growing, growing_part, id);
        grown->part.activity = activity;
        grown->part.seconds += s.value;
        double line_s = add_to(&lines, line_sums, id, (int32_t)location.line, s.value);
        if (line_s > grown->line_s) {
            grown->line_s = line_s;
            grown->part.location = location;
        }
        double object_s = add_to(&objects, object_sums, id,
                                 interner_row(&names, (uintptr_t)wait.object), s.value);
        if (object_s > grown->object_s) {
            grown->object_s = object_s;
            grown->part.wait = wait;
        }
    }
    return finish(profile, growing);
}

double *critical_path_thread_times(const struct scope *scope)
{
    double *seconds = g_new0(double, scope->profile->threads->len);
    for (struct spending s = scope_spending(scope, MEASURE_CRITICAL); spending_next(&s);)
        seconds[s.cost->thread] += s.value;
    return seconds;
}
