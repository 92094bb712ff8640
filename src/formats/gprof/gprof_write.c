/* Writes gprof's flat profile and call graph, in GNU's layout. */
#include "analysis/calls/cycles.h"
#include "analysis/calls/graph.h"
#include "formats/export_common.h"

#define RULE "-----------------------------------------------\n"

static double per_call(double amount, double calls)
{
    return calls >= 1 ? amount / calls : 0;
}

/* Readers add up the self times, so gprof's two decimals would lose most of a short run. */
static int decimals_for(double run_s)
{
    return run_s > 0 ? (int)fmin(fmax(3 - floor(log10(run_s)), 2), 6) : 2;
}

static void put_flat(FILE *out, const struct scope *scope, const GArray *rows,
                     const GPtrArray *names)
{
    double largest_s = 0, scale = 1, cumulative_s = 0;
    for (guint i = 0; i < rows->len; i++)
        largest_s = fmax(largest_s, per_call(PROFILE_ROW(rows, flat_row, i)->aggregate.total,
                                             PROFILE_ROW(rows, flat_row, i)->calls));
    int decimals = decimals_for(scope->spent);
    const char *prefix = " mun";
    for (; prefix[1] && largest_s > 0 && largest_s * scale < 1; prefix++)
        scale *= 1000;
    fputs("Flat profile:\n\n", out);
    if (scope->samples > 0)
        fprintf(out, "Each sample counts as %g seconds.\n", scope->spent / (double)scope->samples);
    fprintf(out,
            "  %%   cumulative   self              self     total           \n"
            " time   seconds   seconds    calls  %cs/call  %cs/call  name    \n",
            *prefix, *prefix);
    for (guint i = 0; i < rows->len; i++) {
        const struct flat_row *row = PROFILE_ROW(rows, flat_row, i);
        const char *name = names->pdata[row->location.function];
        if (row->aggregate.self == 0 && !(row->calls >= 1))
            continue;
        fprintf(out, "%6.2f %9.*f %8.*f", 100 * row->aggregate.share, decimals,
                cumulative_s += row->aggregate.self, decimals, row->aggregate.self);
        if (row->calls >= 1)
            fprintf(out, " %8.0f %8.2f %8.2f  %s\n", row->calls,
                    scale * row->aggregate.self / row->calls,
                    scale * row->aggregate.total / row->calls, name);
        else
            fprintf(out, "%29s%s\n", "", name);
    }
}

/* The arcs that lead into a function, or into a cycle from outside it. */
struct entrances {
    int count;
    double known_calls, known_s; /* Sums over those arcs whose calls are known. */
};

struct graph {
    FILE *out;
    const struct scope *scope;
    const GPtrArray *names;
    int decimals; /* The number of decimals with which times are written. */
    /* For each function: its index in the graph, its cycle, and its calls. Each is 0 for none. */
    int32_t *numbers, *cycles;
    double *calls;
    struct entrances *entrances; /* For each function, and then for each cycle. */
};

static struct entrances *entrances_of(const struct graph *graph, int32_t function)
{
    int32_t cycle = graph->cycles[function];
    return &graph->entrances[cycle ? graph->scope->profile->functions->len + cycle
                                   : (guint)function];
}

/* Readers of this format, such as gprof2dot, ignore the times on arcs and divide a function's time
 * among its callers by their calls. Where those are unknown, the arc therefore gets a weight in
 * proportion to its time: in units of the last decimal, or at the rate of the arcs whose calls are
 * known. The weight is written as N/0, which tare reads back as unknown. */
static double stand_in_for_calls(const struct graph *graph, int32_t callee, double total_s)
{
    const struct entrances *entrances = entrances_of(graph, callee);
    if (entrances->count < 2 && !graph->cycles[callee])
        return 0;
    double per_second = entrances->known_calls > 0 && entrances->known_s > 0
                            ? entrances->known_calls / entrances->known_s
                            : pow(10, graph->decimals);
    return fmax(total_s * per_second, 1);
}

static void put_name(const struct graph *graph, int32_t function)
{
    fputs(graph->names->pdata[function], graph->out);
    if (graph->cycles[function])
        fprintf(graph->out, " <cycle %d>", graph->cycles[function]);
    fprintf(graph->out, " [%d]\n", graph->numbers[function]);
}

static void begin_primary(const struct graph *graph, int32_t number, struct aggregate aggregate)
{
    g_autofree char *index = g_strdup_printf("[%d]", number);
    double total = fmax(aggregate.total, aggregate.self);
    fprintf(graph->out, "%-6s %5.1f %7.*f %7.*f ", index,
            graph->scope->spent > 0 ? 100 * total / graph->scope->spent : 0, graph->decimals,
            aggregate.self, graph->decimals, total - aggregate.self);
}

static void put_row(const struct graph *graph, const struct graph_row *row)
{
    double self = fmax(row->aggregate.self, 0);
    int32_t callee = row->relation == GRAPH_CALLER ? row->block.function : row->location.function;
    if (row->relation == GRAPH_FUNCTION) {
        begin_primary(graph, graph->numbers[callee], row->aggregate);
        fprintf(graph->out, "%7.0" G_GINT64_FORMAT "         ",
                (int64_t)fmin(graph->calls[callee], 0x1p62));
    } else {
        fprintf(graph->out, "%12s %7.*f %7.*f %7.0f/%-7.0f     ", "", graph->decimals, self,
                graph->decimals, fmax(row->aggregate.total - self, 0),
                isnan(row->calls) ? stand_in_for_calls(graph, callee, row->aggregate.total)
                                  : row->calls,
                isnan(row->calls) ? 0 : graph->calls[callee]);
    }
    put_name(graph, row->location.function);
}

static bool is_arc(const struct graph *graph, const struct graph_row *row)
{
    return row->relation != GRAPH_FUNCTION && row->location.function != PROFILE_NONE &&
           graph->numbers[row->location.function];
}

static void put_blocks(const struct graph *graph, const GArray *rows)
{
    bool has_caller = false;
    for (guint i = 0; i < rows->len && !ferror(graph->out); i++) {
        const struct graph_row *row = PROFILE_ROW(rows, graph_row, i);
        if (row->relation == GRAPH_FUNCTION && !has_caller)
            fprintf(graph->out, "%49s<spontaneous>\n", "");
        if (row->relation == GRAPH_FUNCTION || is_arc(graph, row))
            put_row(graph, row);
        has_caller |= is_arc(graph, row);
        if (i + 1 == rows->len || row[1].block.function != row->block.function) {
            fputs(RULE, graph->out);
            has_caller = false;
        }
    }
}

struct cycle {
    struct aggregate aggregate;
    double calls_from[2]; /* From outside the cycle, and from inside it. */
    GSList *runs;
};

/* Writes a "<cycle N as a whole>" entry for each cycle. Without these, gprof2dot recurses
 * endlessly. */
static void put_cycles(const struct graph *graph, const GArray *rows, int32_t count,
                       int32_t first_number)
{
    g_autofree struct cycle *cycles = g_new0(struct cycle, count + 1);
    for (guint i = rows->len; i-- > 0;) {
        struct graph_row *row = PROFILE_ROW(rows, graph_row, i);
        struct cycle *cycle = &cycles[graph->cycles[row->block.function]];
        if (row->relation == GRAPH_FUNCTION && cycle != cycles) {
            cycle->aggregate.self += row->aggregate.self;
            cycle->runs = g_slist_prepend(cycle->runs, row);
        } else if (row->relation == GRAPH_CALLER) {
            bool is_inside =
                is_arc(graph, row) && &cycles[graph->cycles[row->location.function]] == cycle;
            cycle->calls_from[is_inside] += fmax(row->calls, 0);
            cycle->aggregate.total += is_inside ? 0 : fmax(row->aggregate.total, 0);
        }
    }
    for (int32_t i = 1; i <= count; i++) {
        begin_primary(graph, first_number + i, cycles[i].aggregate);
        fprintf(graph->out, "%7.0f+%-7.0f <cycle %d as a whole> [%d]\n", cycles[i].calls_from[0],
                cycles[i].calls_from[1], i, first_number + i);
        for (const GSList *link = cycles[i].runs; link; link = link->next) {
            const struct graph_row *row = link->data;
            fprintf(graph->out, "%12s %7.*f %7.*f %7.0f             ", "", graph->decimals,
                    row->aggregate.self, graph->decimals,
                    fmax(row->aggregate.total - row->aggregate.self, 0), fmax(row->calls, 0));
            put_name(graph, row->location.function);
        }
        fputs(RULE, graph->out);
        g_slist_free(cycles[i].runs);
    }
}

static void count_entrances(const struct graph *graph, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct graph_row *row = PROFILE_ROW(rows, graph_row, i);
        if (row->relation != GRAPH_CALLER || !is_arc(graph, row))
            continue;
        struct entrances *entrances = entrances_of(graph, row->block.function);
        if (entrances == entrances_of(graph, row->location.function))
            continue;
        entrances->count++;
        if (row->calls > 0) {
            entrances->known_calls += row->calls;
            entrances->known_s += fmax(row->aggregate.total, 0);
        }
    }
}

static void put_graph(FILE *out, const struct scope *scope, const GPtrArray *names)
{
    guint count = scope->profile->functions->len;
    g_autoptr(GArray) functions = graph_functions(scope);
    g_autoptr(GArray) rows = graph_blocks(scope, functions, 0);
    g_autofree int32_t *numbers = g_new0(int32_t, count + 1);
    g_autofree double *calls = g_new0(double, count + 1);
    struct graph graph = { out, scope, names, decimals_for(scope->spent), numbers, .calls = calls };
    for (guint i = 0; i < functions->len; i++) {
        const struct graph_row *row = PROFILE_ROW(functions, graph_row, i);
        numbers[row->location.function] = (int32_t)i + 1;
        calls[row->location.function] = round(fmax(row->calls, 0));
    }
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    for (guint i = 0; i < rows->len; i++) {
        const struct graph_row *row = PROFILE_ROW(rows, graph_row, i);
        if (row->relation == GRAPH_CALLEE && is_arc(&graph, row))
            profile_add(edges, &(struct edge){ row->block.function, row->location.function });
    }
    int32_t cycle_count = 0;
    g_autofree int32_t *cycles = cycles_find(edges, count, &cycle_count);
    graph.cycles = cycles;
    g_autofree struct entrances *entrances = g_new0(struct entrances, count + cycle_count + 1);
    graph.entrances = entrances;
    count_entrances(&graph, rows);
    fputs("\f\n\t\t\tCall graph\n\n\nindex % time    self  children    called     name\n", out);
    put_blocks(&graph, rows);
    put_cycles(&graph, rows, cycle_count, (int32_t)functions->len);
    fputs("\f\n", out);
}

bool gprof_write(FILE *out, const struct scope *scope, G_GNUC_UNUSED GError **err)
{
    g_autoptr(GArray) rows = export_functions(scope);
    g_autoptr(GPtrArray) names = export_names(scope);
    put_flat(out, scope, rows, names);
    put_graph(out, scope, names);
    return true;
}
