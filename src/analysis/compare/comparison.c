#include "analysis/compare/comparison.h"

#include "analysis/compare/changes.h"
#include "analysis/events/gpu.h"
#include "analysis/overview.h"
#include "analysis/ranks/ranks.h"
#include "analysis/runs.h"
#include "base/fail.h"

#include <math.h>
#include <string.h>

static double device_seconds(const struct scope *scope)
{
    g_autoptr(GArray) devices = gpu_device_rows(scope);
    return devices->len ? gpu_seconds(scope, GPU_KIND_KERNEL) + gpu_seconds(scope, GPU_KIND_COPY) +
                              gpu_seconds(scope, GPU_KIND_FILL)
                        : NAN;
}

static int32_t count_metric_runs(const struct scope *scope)
{
    g_autofree bool *is_used = scope_find_runs(scope->profile, scope->metric);
    int32_t count = 0;
    for (guint i = 0; i < scope->profile->runs->len; i++)
        count += is_used[i];
    return count;
}

static bool check_units(const struct side *first, const char *first_unit, const struct side *side,
                        const char *unit, GError **err)
{
    return g_str_equal(first_unit, unit) ||
           fail(err,
                "%s is in '%s' and %s in '%s', which cannot be compared; if they have a measure "
                "in common, name it with --metric",
                first->label, first_unit, side->label, unit);
}

static bool add_side(struct comparison *comparison, const struct compare_input *compare_input,
                     struct selection selection, GError **err)
{
    selection.peaks = PEAK_OF_EACH_RUN;
    struct totals totals = { 0 };
    struct scope *scope =
        totals_find(compare_input->profile, selection, comparison->design.by, &totals, err)
            ? scope_new(compare_input->profile, selection, err)
            : NULL;
    if (!scope) {
        totals_clear(&totals);
        g_prefix_error(err, "in %s: ", compare_input->label);
        return false;
    }
    struct run run = overview_of(compare_input->profile);
    struct run_walls walls = runs_walls(compare_input->profile);
    struct side side = {
        .label = compare_input->label,
        .profile = compare_input->profile,
        .metric = scope->metric,
        .metric_runs = count_metric_runs(scope),
        .runs = overview_timed_runs(compare_input->profile),
        .totals = totals,
        .mean_total = totals_mean(&totals),
        .wall_s = run.wall_s,
        .wall_stddev_s = walls.stddev_s,
        .wall_min_s = walls.min_s,
        .wall_max_s = walls.max_s,
        .user_s = run.user_s,
        .system_s = run.system_s,
        .gpu_s = device_seconds(scope),
        .peak_bytes = run.peak_bytes > 0 ? (double)run.peak_bytes : NAN,
        .spent = scope->threads ? scope->spent : NAN,
        .scope = scope,
    };
    profile_add(comparison->sides, &side);
    if (!comparison->unit)
        comparison->unit = scope->metric->unit;
    if (side.runs == 0)
        return fail(err, "%s has no timed run", side.label);
    const struct side *first = PROFILE_ROW(comparison->sides, side, 0);
    return check_units(first, comparison->unit, &side, scope->metric->unit, err) &&
           check_units(first, first->totals.unit, &side, totals.unit, err);
}

/* Returns whether one of the `lacking` ranks has the scope's metric in another run. */
static bool is_known_elsewhere(const struct scope *scope, const GArray *lacking)
{
    g_autoptr(RankList) known = rank_list_of_metric(scope);
    for (guint i = 0; i < lacking->len; i++) {
        const struct rank_range *range = PROFILE_ROW(lacking, rank_range, i);
        for (int64_t rank = range->first; rank <= range->last; rank++)
            if (rank_list_find(known, (int32_t)rank) != PROFILE_NONE)
                return true;
    }
    return false;
}

/* A job's total is the sum over the ranks that recorded the metric. Such totals can be compared
 * only if the same ranks are left out of every run of every side. */
static bool check_ranks(const GArray *sides, const char *metric, GError **err)
{
    bool is_any_unknown = false;
    for (guint i = 0; i < sides->len; i++)
        is_any_unknown |= PROFILE_ROW(sides, side, i)->profile->unknown_measures->len > 0;
    g_autoptr(GArray) first = NULL;
    for (guint i = 0; is_any_unknown && i < sides->len; i++) {
        const struct side *side = PROFILE_ROW(sides, side, i);
        struct selection selection = side->scope->selection;
        selection.metric = metric ? metric : selection.metric;
        g_autoptr(Scope) scope = scope_new(side->profile, selection, NULL);
        if (!scope)
            continue;
        g_autoptr(GArray) lacking = ranks_without_metric(scope, scope->metric);
        first = first ? first : g_array_ref(lacking);
        if (lacking->len != first->len || is_known_elsewhere(scope, lacking) ||
            (first->len &&
             memcmp(first->data, lacking->data, first->len * sizeof(struct rank_range)) != 0))
            return fail(err,
                        "the ranks that recorded '%s' are not the same in every run, so its totals "
                        "cannot be compared; use --rank to choose a rank that always has it",
                        scope->metric->name);
    }
    return true;
}

static struct measurements totals_of(const struct side *side)
{
    return (struct measurements){ (double *)side->totals.values->data,
                                  (int32_t)side->totals.values->len };
}

static struct contrast contrast_of(const struct comparison *comparison, const struct side *before,
                                   const struct side *after)
{
    struct measurements earlier = totals_of(before), later = totals_of(after);
    struct ratio ratio = sequential_test_ratio(
        earlier, later, comparison->design.is_paired && earlier.count == later.count,
        (int32_t)comparison->sides->len, comparison->design.stop);
    enum verdict verdict = isnan(ratio.low) ? VERDICT_TOO_FEW_RUNS
                           : ratio.low > 1  ? VERDICT_SLOWER
                           : ratio.high < 1 ? VERDICT_FASTER
                                            : VERDICT_NO_DIFFERENCE;
    return (struct contrast){ before, after, verdict, ratio.value, .low = ratio.low, ratio.high };
}

static void explain(struct comparison *comparison, const struct compare_input *inputs,
                    int32_t count)
{
    g_autoptr(GPtrArray) matches = matching_find(inputs, count, comparison->names);
    g_autoptr(SideMetrics) first = side_metrics_new(PROFILE_ROW(comparison->sides, side, 0),
                                                    matches->pdata[0], comparison->names);
    double alpha = sequential_test_row_alpha(comparison->design.stop) / (count - 1);
    for (int32_t i = 1; i < count; i++) {
        struct contrast *contrast = PROFILE_ROW(comparison->contrasts, contrast, i - 1);
        g_autoptr(SideMetrics) later =
            side_metrics_new(contrast->after, matches->pdata[i], comparison->names);
        changes_find(first, later, comparison->design.is_paired, alpha, contrast->changes);
    }
}

struct comparison *comparison_new(const struct compare_input *inputs, int32_t count,
                                  struct selection selection, struct design design, GError **err)
{
    g_assert(count >= 2 && count <= COMPARISON_MAX_SIDES);
    g_autoptr(Comparison) comparison = g_new(struct comparison, 1);
    *comparison =
        (struct comparison){ design, .sides = g_array_new(false, false, sizeof(struct side)),
                             g_array_new(false, false, sizeof(struct contrast)),
                             g_string_chunk_new(1 << 16) };
    for (int32_t i = 0; i < count; i++)
        if (!add_side(comparison, &inputs[i], selection, err))
            return NULL;
    if (!check_ranks(comparison->sides, NULL, err) ||
        (design.by && !check_ranks(comparison->sides, design.by, err)))
        return NULL;
    const struct side *sides = PROFILE_ROW(comparison->sides, side, 0);
    for (int32_t before = 0; before < count; before++) {
        for (int32_t after = before + 1; after < count; after++) {
            struct contrast contrast = contrast_of(comparison, &sides[before], &sides[after]);
            g_array_append_val(comparison->contrasts, contrast);
        }
    }
    explain(comparison, inputs, count);
    return g_steal_pointer(&comparison);
}

void comparison_free(struct comparison *comparison)
{
    for (guint i = 0; i < comparison->contrasts->len; i++)
        for (enum change_topic topic = 0; topic < TOPIC_COUNT; topic++)
            g_clear_pointer(&PROFILE_ROW(comparison->contrasts, contrast, i)->changes[topic],
                            g_array_unref);
    for (guint i = 0; i < comparison->sides->len; i++) {
        scope_free(PROFILE_ROW(comparison->sides, side, i)->scope);
        totals_clear(&PROFILE_ROW(comparison->sides, side, i)->totals);
    }
    g_array_unref(comparison->contrasts);
    g_array_unref(comparison->sides);
    g_string_chunk_free(comparison->names);
    g_free(comparison);
}
