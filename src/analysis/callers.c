#include "analysis/callers.h"

#include "analysis/ids.h"

struct edge {
    int32_t caller, callee;
};

static struct grouping *group_by_arc(const struct scope *scope, GArray *arcs)
{
    const GArray *nodes = scope->profile->nodes;
    g_auto(Ids) ids = IDS_INIT;
    int32_t *groups = g_new(int32_t, nodes->len);
    for (int32_t i = 0; i < (int32_t)nodes->len; i++) {
        const struct node *node = PROFILE_ROW(nodes, node, scope->owners[i]);
        struct edge arc = { PROFILE_NONE, node->function };
        if (node->parent != PROFILE_NONE)
            arc.caller = scope_function(scope, node->parent);
        groups[i] = ids_of_pair(&ids, arc.caller, arc.callee);
        if (groups[i] == (int32_t)arcs->len)
            g_array_append_val(arcs, arc);
    }
    return grouping_new(scope, groups, ids.count);
}

static int compare_rows(const void *first, const void *second, void *by_function)
{
    const struct caller_row *a = first, *b = second;
    const struct tally *functions = by_function;
    if (a->site.function == b->site.function)
        return compare_descending(a->tally.total, b->tally.total);
    int order = tally_compare(&functions[a->site.function], &functions[b->site.function]);
    return order ? order : a->site.function - b->site.function;
}

GArray *caller_rows(const struct scope *scope)
{
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(struct edge));
    g_autoptr(Grouping) by_arc = group_by_arc(scope, arcs);
    g_autofree struct tally *tallies = grouping_tally(by_arc, scope->selection.metric);
    GArray *rows = g_array_new(false, false, sizeof(struct caller_row));
    for (unsigned i = 0; i < arcs->len; i++) {
        struct edge arc = g_array_index(arcs, struct edge, i);
        if (tallies[i].total > 0)
            profile_add(rows, &(struct caller_row){ site_of_function(scope->profile, arc.callee),
                                                    site_of_function(scope->profile, arc.caller),
                                                    tallies[i] });
    }
    g_autoptr(Grouping) by_function = grouping_by_function(scope);
    g_autofree struct tally *functions = grouping_tally(by_function, scope->selection.metric);
    g_array_sort_with_data(rows, compare_rows, functions);
    return rows;
}
