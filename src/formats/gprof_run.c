/* A run's profile, from gprof's flat profile, its call graph or both. */
#include "formats/formats.h"
#include "formats/gprof.h"

#include <math.h>
#include <string.h>

static const double ROUNDING_S = 0.011; /* Each table has two decimals. */
static const double WHOLE_PERCENT = 97; /* What the rounded shares of a whole table reach. */

static const struct gprof_function *function_at(const struct gprof_table *table, guint index)
{
    return PROFILE_ROW(table->functions, gprof_function, index);
}

bool gprof_are_of_one_run(const struct gprof_table *flat, const struct gprof_table *graph)
{
    int shared = 0;
    double unlisted_s = 0;
    for (guint i = 0; i < graph->functions->len; i++) {
        const struct gprof_function *entry = function_at(graph, i);
        const struct gprof_function *row = gprof_find(flat, entry->name);
        shared += row != NULL;
        unlisted_s += row ? 0 : entry->self;
        if (!row || row->rows != entry->rows)
            continue;
        /* Versions differ in which of the calls in a cycle they count. */
        if (fabs(row->self - entry->self) > ROUNDING_S * row->rows + row->self / 100 ||
            (row->calls && entry->calls && !entry->is_in_cycle && row->calls != entry->calls))
            return false;
    }
    if (flat->rows == 0 || graph->functions->len == 0)
        return true;
    return shared && (flat->percents < WHOLE_PERCENT || unlisted_s <= ROUNDING_S + flat->self / 30);
}

/* What the flat profile says is preferred, since BSD's graph may differ from it. */
static void add_function(struct intake *intake, const struct gprof_function *row,
                         const struct gprof_function *entry, double sample_s)
{
    const struct gprof_function *best = row ? row : entry;
    int32_t function = intake_function(intake, best->name, NULL);
    bool is_in_cycle = best->is_in_cycle || (entry && entry->is_in_cycle);
    double total = is_in_cycle ? NAN : entry ? entry->total : best->total;
    intake_self(intake,
                (struct stated){ 0, 0, function, PROFILE_NONE, best->self,
                                 isnan(total) ? NAN : fmax(total, best->self), NAN },
                sample_s > 0 ? llround(fmin(best->self / sample_s, UINT32_MAX)) : 0);
    if (best->calls > 0)
        intake_calls(intake, 0, function, best->calls);
    if (total > best->self)
        intake_note(
            intake, "gprof-totals",
            "Totals are gprof's guess that all the calls of a function take equally long.%s",
            entry ? ""
                  : " Without the call graph cycles do not show, and a total in one leaves "
                    "out the cycle's other functions.");
}

static void add_arcs(struct intake *intake, const struct gprof_table *graph)
{
    for (guint i = 0; i < graph->first_arc; i++) {
        const struct gprof_arc *arc = PROFILE_ROW(graph->arcs, gprof_arc, i);
        const struct gprof_function *entry = function_at(graph, arc->callee);
        int32_t caller = intake_function(intake, function_at(graph, arc->caller)->name, NULL);
        int32_t callee = intake_function(intake, entry->name, NULL);
        if (caller == callee)
            intake_note(intake, "gprof-recursion",
                        "gprof leaves a function's calls of itself out of its count; --view "
                        "callers has them.");
        if (!isnan(arc->calls))
            intake_arc(intake, 0, caller, callee, arc->calls);
        /* A call into a cycle is given the whole cycle's time. */
        intake_state(intake,
                     (struct stated){ 0, 0, callee, caller, entry->is_in_cycle ? NAN : arc->self,
                                      arc->self + arc->children, NAN });
    }
}

static void judge_flat(struct intake *intake, const struct gprof_table *flat)
{
    double overhead = 0;
    for (guint i = 0; i < flat->functions->len; i++) {
        const struct gprof_function *row = function_at(flat, i);
        overhead += strstr(row->name, "mcount") || strstr(row->name, "moncount") ? row->self : 0;
    }
    if (flat->self > 0 && flat->percents < WHOLE_PERCENT)
        intake_note(intake, "partial",
                    "The rows add up to only %.0f%% of the time: the rest of the "
                    "table is missing, and shares are of what is here.",
                    flat->percents);
    if (overhead > flat->self / 4)
        intake_note(intake, "foreign-overhead", "%.0f%% of the time is gprof's own, in mcount.",
                    100 * overhead / flat->self);
}

static void judge_graph(struct intake *intake, const struct gprof_table *graph)
{
    int missing = 0;
    for (guint i = 0; i < graph->functions->len; i++)
        missing += function_at(graph, i)->is_callee && function_at(graph, i)->rows == 0;
    if (graph->self + ROUNDING_S < graph->whole_s * WHOLE_PERCENT / 100)
        intake_note(intake, "partial-graph",
                    "The call graph's entries add up to only %.0f%% of the time: the rest of it is "
                    "missing.",
                    100 * graph->self / graph->whole_s);
    else if (missing)
        intake_note(intake, "partial-graph",
                    "The call graph has no entry for %d of the functions that it calls: part of it "
                    "is missing.",
                    missing);
}

void gprof_add_run(struct intake *intake, const struct gprof_table *flat,
                   const struct gprof_table *graph)
{
    const struct gprof_table *first = flat ? flat : graph;
    double sample_s = first->sample_s > 0 || !graph ? first->sample_s : graph->sample_s;
    intake_only_thread(intake);
    intake_measure(intake, g_str_equal(first->unit, "s") ? "time" : "cycles", first->unit);
    intake_run(intake)->is_flat = true;
    for (guint i = 0; flat && i < flat->functions->len; i++)
        add_function(intake, function_at(flat, i), gprof_find(graph, function_at(flat, i)->name),
                     sample_s);
    for (guint i = 0; graph && i < graph->functions->len; i++)
        if (function_at(graph, i)->rows && !gprof_find(flat, function_at(graph, i)->name))
            add_function(intake, NULL, function_at(graph, i), sample_s);
    if (flat)
        judge_flat(intake, flat);
    if (graph) {
        add_arcs(intake, graph);
        judge_graph(intake, graph);
    }
    if (first->gap_line || (graph && graph->gap_line))
        intake_note_gap(intake, first->gap_line ? first->gap_line : graph->gap_line);
    intake_note(intake, "gprof-scope", GPROF_SCOPE);
}
