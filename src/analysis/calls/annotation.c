#include "analysis/calls/annotation.h"

#include "analysis/overview.h"
#include "base/interner.h"

#include <math.h>

static struct grouping *group_by_line(const struct scope *scope, GArray *rows)
{
    const GArray *nodes = scope->profile->nodes;
    g_auto(Interner) files = { 0 }, bodies = { 0 }, parts = { 0 }, lines = { 0 };
    int32_t *groups = g_new(int32_t, nodes->len);
    for (int32_t i = 0; i < (int32_t)nodes->len; i++) {
        const struct node *node = PROFILE_ROW(nodes, node, i);
        struct annotation_row row = { scope_function(scope, i),
                                      .location = { node->function, node->line, node->file } };
        int32_t body = interner_row_of_pair(&bodies, row.owner, node->function);
        int32_t part =
            interner_row_of_pair(&parts, body, interner_row(&files, (uintptr_t)node->file));
        groups[i] = interner_row_of_pair(&lines, part, node->line);
        if (groups[i] == (int32_t)rows->len)
            g_array_append_val(rows, row);
    }
    return grouping_new(scope, groups, (int32_t)lines.count);
}

/* A line that was inlined into itself counts once. */
static void add_self(const struct grouping *grouping, struct annotation_row *rows)
{
    const struct scope *scope = grouping->scope;
    g_autofree const struct cost **last = g_new0(const struct cost *, grouping->count);
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        for (int32_t node = s.cost->node; node >= scope->owners[s.cost->node];
             node = PROFILE_ROW(scope->profile->nodes, node, node)->parent) {
            int32_t group = grouping->groups[node];
            rows[group].self += last[group] == s.cost ? 0 : s.value;
            last[group] = s.cost;
        }
}

static int compare_rows(const void *first, const void *second)
{
    const struct annotation_row *a = first, *b = second;
    int order = compare_descending(b->owner, a->owner);
    if (!order)
        order = (b->location.function == b->owner) - (a->location.function == a->owner);
    if (!order)
        order = compare_descending(b->location.function, a->location.function);
    if (!order)
        order = g_strcmp0(a->location.file, b->location.file);
    return order ? order : compare_descending(b->location.line, a->location.line);
}

GArray *annotation_rows(const struct scope *scope)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct annotation_row));
    g_autoptr(Grouping) grouping = group_by_line(scope, all);
    g_autofree struct aggregate *spent = grouping_aggregate(grouping, scope->selection.metric);
    g_autofree struct aggregate *blocked = grouping_aggregate(grouping, MEASURE_BLOCKED);
    add_self(grouping, (struct annotation_row *)all->data);
    bool is_flat = overview_of(scope->profile).is_flat;
    GArray *rows = g_array_new(false, false, sizeof(struct annotation_row));
    for (guint i = 0; i < all->len; i++) {
        struct annotation_row *row = PROFILE_ROW(all, annotation_row, i);
        row->total = is_flat ? NAN : spent[i].total;
        row->blocked = blocked[i].total;
        if (spent[i].total > 0 || row->blocked > 0)
            profile_add(rows, row);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}
