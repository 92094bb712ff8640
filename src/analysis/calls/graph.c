#include "analysis/calls/graph.h"

#include "analysis/calls/callers.h"
#include "analysis/calls/flat.h"

static struct aggregate with_share_of_total(const struct scope *scope, struct aggregate aggregate)
{
    aggregate.share = scope->spent > 0 ? aggregate.total / scope->spent : 0;
    return aggregate;
}

static bool *find_recursive(const struct grouping *by_function)
{
    const struct scope *scope = by_function->scope;
    bool *recursive = g_new0(bool, by_function->count);
    for (unsigned i = 0; i < scope->profile->nodes->len; i++)
        recursive[by_function->groups[i]] |= !by_function->outermost[scope->owners[i]];
    for (unsigned i = 0; i < scope->profile->arcs->len; i++) {
        const struct arc *arc = PROFILE_ROW(scope->profile->arcs, arc, i);
        recursive[arc->callee] |= arc->caller == arc->callee;
    }
    return recursive;
}

static double least_total(const struct graph_row *row)
{
    return fmax(fmax(row->aggregate.total, row->aggregate.self), 0);
}

static int compare_weights(const void *first, const void *second)
{
    const struct graph_row *a = first, *b = second;
    return compare_heaviest(least_total(a), a->calls, least_total(b), b->calls);
}

GArray *graph_functions(const struct scope *scope)
{
    g_autoptr(Grouping) grouping = grouping_by_function(scope);
    g_autofree bool *recursive = find_recursive(grouping);
    g_autoptr(GArray) functions = flat_rows(scope);
    GArray *rows = g_array_new(false, false, sizeof(struct graph_row));
    for (guint i = 0; i < functions->len; i++) {
        const struct flat_row *row = PROFILE_ROW(functions, flat_row, i);
        if (row->aggregate.total != 0 || row->calls > 0)
            profile_add(
                rows, &(struct graph_row){ .location = row->location,
                                           .block = row->location,
                                           .relation = GRAPH_FUNCTION,
                                           .aggregate = with_share_of_total(scope, row->aggregate),
                                           .calls = row->calls,
                                           .recursive = recursive[row->location.function] });
    }
    g_array_sort(rows, compare_weights);
    return rows;
}

static int compare_pairs(const void *first, const void *second)
{
    const struct caller_row *a = *(void *const *)first, *b = *(void *const *)second;
    return compare_heaviest(a->aggregate.total, a->calls, b->aggregate.total, b->calls);
}

static void add_to_others(struct graph_row *sum, const struct graph_row *arc)
{
    sum->location = (struct location){ .function = PROFILE_NONE };
    sum->others = MAX(sum->others, 1) + 1;
    sum->aggregate.self += arc->aggregate.self;
    sum->aggregate.total += arc->aggregate.total;
    sum->aggregate.share += arc->aggregate.share;
    sum->aggregate.samples += arc->aggregate.samples;
    sum->calls += arc->calls;
    sum->recursive = sum->tail_call = false;
}

/* Appends the callers or the callees of one block. `pairs` holds struct caller_row pointers. */
static void add_side(const struct scope *scope, GArray *rows, GPtrArray *pairs,
                     enum graph_relation relation, unsigned max_side)
{
    g_ptr_array_sort(pairs, compare_pairs);
    for (unsigned i = 0; i < pairs->len; i++) {
        const struct caller_row *pair = pairs->pdata[i];
        struct graph_row row = {
            .location = relation == GRAPH_CALLER ? pair->caller : pair->location,
            .block = relation == GRAPH_CALLER ? pair->location : pair->caller,
            .relation = relation,
            .aggregate = with_share_of_total(scope, pair->aggregate),
            .calls = pair->calls,
            .recursive = pair->recursive,
            .tail_call = pair->tail_call,
        };
        if (max_side && i >= max_side)
            add_to_others(&g_array_index(rows, struct graph_row, rows->len - 1), &row);
        else
            g_array_append_val(rows, row);
    }
}

GArray *graph_blocks(const struct scope *scope, const GArray *functions, unsigned max_side)
{
    struct sides {
        GPtrArray *callers, *callees; /* NULL unless the function has a block. */
    };
    g_autofree struct sides *sides = g_new0(struct sides, scope->profile->functions->len);
    const struct graph_row *heads = (const struct graph_row *)functions->data;
    for (unsigned i = 0; i < functions->len; i++)
        sides[heads[i].location.function] = (struct sides){ g_ptr_array_new(), g_ptr_array_new() };

    g_autoptr(GArray) pairs = caller_rows(scope);
    for (unsigned i = 0; i < pairs->len; i++) {
        struct caller_row *pair = &g_array_index(pairs, struct caller_row, i);
        bool has_caller = pair->caller.function != PROFILE_NONE;
        if (sides[pair->location.function].callers && (has_caller || pair->calls > 0))
            g_ptr_array_add(sides[pair->location.function].callers, pair);
        if (has_caller && sides[pair->caller.function].callees)
            g_ptr_array_add(sides[pair->caller.function].callees, pair);
    }

    GArray *rows = g_array_new(false, false, sizeof(struct graph_row));
    for (unsigned i = 0; i < functions->len; i++) {
        g_autoptr(GPtrArray) callers = sides[heads[i].location.function].callers;
        g_autoptr(GPtrArray) callees = sides[heads[i].location.function].callees;
        add_side(scope, rows, callers, GRAPH_CALLER, max_side);
        profile_add(rows, &heads[i]);
        add_side(scope, rows, callees, GRAPH_CALLEE, max_side);
    }
    return rows;
}
