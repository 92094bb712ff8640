#include "analysis/compare/comparison.h"

#include "analysis/compare/changes.h"
#include "analysis/events/gpu.h"
#include "analysis/overview.h"
#include "analysis/runs.h"
#include "base/fail.h"

#include <math.h>

const char *const verdict_names[] = { "too few runs", "no difference", "faster", "slower" };

static double device_seconds(const struct scope *scope)
{
    g_autoptr(GArray) devices = gpu_device_rows(scope);
    return devices->len ? gpu_seconds(scope, GPU_KIND_KERNEL) + gpu_seconds(scope, GPU_KIND_COPY) +
                              gpu_seconds(scope, GPU_KIND_FILL)
                        : NAN;
}

static bool add_side(struct comparison *comparison, const struct compare_input *compare_input,
                     struct selection selection, GError **err)
{
    struct scope *scope = scope_new(compare_input->profile, selection, err);
    if (!scope) {
        g_prefix_error(err, "in %s: ", compare_input->label);
        return false;
    }
    struct run run = overview_of(compare_input->profile);
    struct run_walls walls = runs_walls(compare_input->profile);
    struct side side = {
        .label = compare_input->label,
        .profile = compare_input->profile,
        .metric = scope->selection.metric,
        .runs = overview_timed_runs(compare_input->profile),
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
    if (g_str_equal(scope->metric->unit, comparison->unit))
        return true;
    return fail(err,
                "%s is in '%s' and %s in '%s', which cannot be compared; if they have a measure "
                "in common, name it with --metric",
                PROFILE_ROW(comparison->sides, side, 0)->label, comparison->unit, side.label,
                scope->metric->unit);
}

static double *walls_of(const struct side *side)
{
    double *walls_s = g_new(double, side->runs), *next = walls_s;
    for (guint i = 0; i < side->profile->runs->len; i++)
        if (PROFILE_ROW(side->profile->runs, run, i)->gives_times)
            *next++ = PROFILE_ROW(side->profile->runs, run, i)->wall_s;
    return walls_s;
}

static struct contrast contrast_of(const struct comparison *comparison, const struct side *before,
                                   const struct side *after)
{
    g_autofree double *before_s = walls_of(before), *after_s = walls_of(after);
    struct ratio ratio = sequential_test_ratio(
        (struct measurements){ before_s, before->runs },
        (struct measurements){ after_s, after->runs }, comparison->design.is_paired,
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
    for (guint i = 0; i < comparison->sides->len; i++)
        scope_free(PROFILE_ROW(comparison->sides, side, i)->scope);
    g_array_unref(comparison->contrasts);
    g_array_unref(comparison->sides);
    g_string_chunk_free(comparison->names);
    g_free(comparison);
}
