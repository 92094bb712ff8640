/* Builds the profile of one run from gprof's flat profile, its call graph or both. */
#include "base/units.h"
#include "formats/formats.h"
#include "formats/gprof/gprof.h"

#include <math.h>
#include <string.h>

static const double ROUNDING_S = 0.011; /* Each table has two decimals. */
/* A complete table's rounded percentages reach at least this. */
static const double WHOLE_PERCENT = 97;

static const struct gprof_function *function_at(const struct gprof_table *table, guint index)
{
    return PROFILE_ROW(table->functions, gprof_function, index);
}

/* Versions of gprof differ in which of the calls in a cycle they count. */
static bool have_other_calls(const struct gprof_function *row, const struct gprof_function *entry)
{
    return row->calls && entry->calls && !entry->is_in_cycle && row->calls != entry->calls;
}

/* Removes from `candidates`, rows of one name, the one whose figures best fit the entry's. */
static const struct gprof_function *take_best_row(GQueue *candidates,
                                                  const struct gprof_function *entry)
{
    enum { MOST_TRIED = 100 }; /* Bounds the time that a malformed text can take. */
    GList *best = NULL, *link = candidates->head;
    double least_misfit = INFINITY;
    for (int tried = 0; link && tried < MOST_TRIED; link = link->next, tried++) {
        const struct gprof_function *row = link->data;
        double misfit = fabs(row->self - entry->self) + (row->calls != entry->calls) * ROUNDING_S;
        if (!best || misfit < least_misfit) {
            best = link;
            least_misfit = misfit;
        }
    }
    const struct gprof_function *row = best ? best->data : NULL;
    if (best)
        g_queue_delete_link(candidates, best);
    return row;
}

/* Returns, for each function of the graph, its row in the flat profile or NULL. GNU's flat profile
 * has no indexes, so namesakes are paired by their figures. Either table may be NULL. */
static const struct gprof_function **pair_tables(const struct gprof_table *flat,
                                                 const struct gprof_table *graph)
{
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    for (guint i = 0; flat && i < flat->functions->len; i++) {
        const struct gprof_function *row = function_at(flat, i);
        if (!g_hash_table_contains(by_name, row->name))
            g_hash_table_insert(by_name, (void *)row->name, g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(by_name, row->name), (void *)row);
    }
    guint count = graph ? graph->functions->len : 0;
    const struct gprof_function **rows = g_new0(const struct gprof_function *, count + 1);
    /* Entries with time or calls choose first: a flat profile leaves the others out. */
    for (int is_idle = 0; is_idle <= 1; is_idle++) {
        for (guint i = 0; i < count; i++) {
            const struct gprof_function *entry = function_at(graph, i);
            GQueue *candidates = g_hash_table_lookup(by_name, entry->name);
            if (candidates && is_idle == (entry->self == 0 && entry->calls == 0))
                rows[i] = take_best_row(candidates, entry);
        }
    }
    return rows;
}

bool gprof_are_of_one_run(const struct gprof_table *flat, const struct gprof_table *graph)
{
    g_autofree const struct gprof_function **rows = pair_tables(flat, graph);
    int shared = 0;
    double unlisted_s = 0;
    for (guint i = 0; i < graph->functions->len; i++) {
        const struct gprof_function *entry = function_at(graph, i), *row = rows[i];
        shared += row != NULL;
        unlisted_s += row ? 0 : entry->self;
        if (row && entry->has_row &&
            (fabs(row->self - entry->self) > ROUNDING_S + row->self / 100 ||
             have_other_calls(row, entry)))
            return false;
    }
    if (flat->rows == 0 || graph->functions->len == 0)
        return true;
    return shared && (flat->percents < WHOLE_PERCENT || unlisted_s <= ROUNDING_S + flat->self / 30);
}

/* Each row of either table is a function of its own, unless the two have been paired. */
static int32_t function_of(struct profile_builder *builder, const struct gprof_function *row,
                           const struct gprof_function *entry)
{
    g_autofree char *id = g_strdup_printf("%p", row ? row : entry);
    return builder_function_by_id(builder, (row ? row : entry)->name, NULL, id);
}

/* `row` is from the flat profile and `entry` from the graph, and one may be NULL. The flat
 * profile is preferred, since BSD's graph may differ from it. */
static void add_function(struct profile_builder *builder, const struct gprof_function *row,
                         const struct gprof_function *entry, double sample_s)
{
    const struct gprof_function *best = row ? row : entry;
    int32_t function = function_of(builder, row, entry);
    bool is_in_cycle = best->is_in_cycle || (entry && entry->is_in_cycle);
    double total = is_in_cycle ? NAN : entry ? entry->total : best->total;
    builder_add_self(builder,
                     (struct stated){ 0, 0, function, PROFILE_NONE, best->self,
                                      isnan(total) ? NAN : fmax(total, best->self), NAN },
                     sample_s > 0 ? llround(fmin(best->self / sample_s, UINT32_MAX)) : 0);
    if (best->calls > 0)
        builder_add_calls(builder, 0, function, best->calls);
    if (total > best->self)
        builder_note(builder, "gprof-totals",
                     "Totals are gprof's estimates, which assume that all calls of a function take "
                     "equally long.%s",
                     entry
                         ? ""
                         : " Without the call graph cycles do not show, and a total in one leaves "
                           "out the cycle's other functions.");
}

static void add_arcs(struct profile_builder *builder, const struct gprof_table *graph,
                     const struct gprof_function *const *rows)
{
    for (guint i = 0; i < graph->first_arc; i++) {
        const struct gprof_arc *arc = PROFILE_ROW(graph->arcs, gprof_arc, i);
        const struct gprof_function *entry = function_at(graph, arc->callee);
        int32_t caller = function_of(builder, rows[arc->caller], function_at(graph, arc->caller));
        int32_t callee = function_of(builder, rows[arc->callee], entry);
        if (caller == callee)
            builder_note(builder, "gprof-recursion",
                         "gprof leaves a function's calls of itself out of its count; --view "
                         "callers has them.");
        if (!isnan(arc->calls))
            builder_add_arc(builder, 0, caller, callee, arc->calls);
        /* gprof gives a call into a cycle the time of the whole cycle, so its self time is
         * unknown. */
        builder_add_stated(builder, (struct stated){ 0, 0, callee, caller,
                                                     entry->is_in_cycle ? NAN : arc->self,
                                                     arc->self + arc->children, NAN });
    }
}

static void note_flat_problems(struct profile_builder *builder, const struct gprof_table *flat)
{
    double overhead = 0;
    for (guint i = 0; i < flat->functions->len; i++) {
        const struct gprof_function *row = function_at(flat, i);
        overhead += strstr(row->name, "mcount") || strstr(row->name, "moncount") ? row->self : 0;
    }
    if (flat->self > 0 && flat->percents < WHOLE_PERCENT)
        builder_note(builder, "partial",
                     "The rows add up to only %.0f%% of the time: the rest of the "
                     "table is missing, and shares are of what is here.",
                     flat->percents);
    if (overhead > flat->self / 4)
        builder_note(builder, "foreign-overhead", "%.0f%% of the time is gprof's own, in mcount.",
                     100 * overhead / flat->self);
}

static void note_graph_problems(struct profile_builder *builder, const struct gprof_table *graph)
{
    int missing = 0;
    for (guint i = 0; i < graph->functions->len; i++)
        missing += function_at(graph, i)->is_callee && !function_at(graph, i)->has_row;
    if (graph->self + ROUNDING_S < graph->whole_s * WHOLE_PERCENT / 100)
        builder_note(
            builder, "partial-graph",
            "The call graph's entries add up to only %.0f%% of the time: the rest of it is "
            "missing.",
            100 * graph->self / graph->whole_s);
    else if (missing)
        builder_note(
            builder, "partial-graph",
            "The call graph has no entry for %d of the functions that it calls: part of it "
            "is missing.",
            missing);
}

void gprof_add_run(struct profile_builder *builder, const struct gprof_table *flat,
                   const struct gprof_table *graph)
{
    const struct gprof_table *first = flat ? flat : graph;
    double sample_s = first->sample_s > 0 || !graph ? first->sample_s : graph->sample_s;
    builder_only_thread(builder);
    builder_measure(builder, g_str_equal(first->unit, UNIT_SECONDS) ? "time" : "cycles",
                    first->unit);
    builder_run(builder)->is_flat = true;
    g_autofree const struct gprof_function **rows = pair_tables(flat, graph);
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL); /* By row of the flat profile. */
    for (guint i = 0; graph && i < graph->functions->len; i++)
        if (rows[i] && function_at(graph, i)->has_row)
            g_hash_table_insert(entries, (void *)rows[i], (void *)function_at(graph, i));
    for (guint i = 0; flat && i < flat->functions->len; i++)
        add_function(builder, function_at(flat, i),
                     g_hash_table_lookup(entries, function_at(flat, i)), sample_s);
    for (guint i = 0; graph && i < graph->functions->len; i++)
        if (function_at(graph, i)->has_row && !rows[i])
            add_function(builder, NULL, function_at(graph, i), sample_s);
    if (flat)
        note_flat_problems(builder, flat);
    if (graph) {
        add_arcs(builder, graph, rows);
        note_graph_problems(builder, graph);
    }
    if (first->gap_line || (graph && graph->gap_line))
        builder_note_gap(builder, first->gap_line ? first->gap_line : graph->gap_line);
    builder_note(builder, "gprof-scope", GPROF_SCOPE);
}
