#include "formats/metrics_note.h"

#include "analysis/scope.h"

#include <string.h>

#define TOPIC "other-metrics"

/* pprof's "samples" only counts the samples behind another metric, and TAU's "sampled" metrics have
 * a note of their own. */
static bool has_other_metric(const GArray *measures)
{
    for (guint i = 1; i < measures->len; i++) {
        const char *name = PROFILE_ROW(measures, measure, i)->name;
        if (!g_str_equal(name, "samples") && !g_str_equal(name, "sampled"))
            return true;
    }
    return false;
}

static void append_total(GString *text, const struct measure *measure, double total)
{
    g_autofree char *amount = unit_format_named(measure->unit, total);
    g_autofree char *bare = unit_format_amount(unit_kind_of(measure->unit), total);
    g_string_append(text, g_str_equal(measure->unit, measure->name) ? bare : amount);
}

void metrics_note_update(struct profile *profile)
{
    const GArray *measures = profile->measures;
    if (!profile_origin(profile) || !has_other_metric(measures))
        return;
    for (guint i = profile->notes->len; i-- > 0;)
        if (g_strcmp0(PROFILE_ROW(profile->notes, note, i)->topic, TOPIC) == 0)
            g_array_remove_index(profile->notes, i);

    g_autoptr(Scope) scope = scope_new(profile, SELECTION_ALL, NULL);
    if (!scope)
        return;
    g_autofree double *totals = g_new0(double, measures->len);
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        totals[cost->measure] +=
            cost->value * scope->measure_weights[cost->measure].of_threads[cost->thread];
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(
        text, "The profile has %u metrics, and --metric chooses the one to show:", measures->len);
    for (guint i = 0; i < measures->len; i++) {
        const struct measure *measure = PROFILE_ROW(measures, measure, i);
        g_string_append_printf(text, " %s (%s", measure->name, i == 0 ? "the default, " : "");
        append_total(text, measure, totals[i]);
        g_string_append(text, i + 1 < measures->len ? ")," : ").");
    }
    profile_add(profile->notes,
                &(struct note){ profile_text(profile, TOPIC), profile_text(profile, text->str) });
}
