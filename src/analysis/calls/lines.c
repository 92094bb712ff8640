#include "analysis/calls/lines.h"

#include "analysis/overview.h"
#include "base/interner.h"

#include <math.h>

static struct grouping *group_by_line(const struct scope *scope, GArray *locations)
{
    const GArray *nodes = scope->profile->nodes;
    g_auto(Interner) files = { 0 }, parts = { 0 }, lines = { 0 };
    int32_t *groups = g_new(int32_t, nodes->len);
    for (int32_t i = 0; i < (int32_t)nodes->len; i++) {
        const struct node *node = PROFILE_ROW(nodes, node, i);
        struct location location = { scope_function(scope, i), node->line, node->file };
        int32_t part = interner_row_of_pair(&parts, location.function,
                                            interner_row(&files, (uintptr_t)location.file));
        groups[i] = interner_row_of_pair(&lines, part, location.line);
        if (groups[i] == (int32_t)locations->len)
            g_array_append_val(locations, location);
    }
    return grouping_new(scope, groups, (int32_t)lines.count);
}

static int compare_rows(const void *first, const void *second)
{
    const struct line_row *a = first, *b = second;
    return aggregate_compare(&a->aggregate, &b->aggregate);
}

GArray *line_rows(const struct scope *scope)
{
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(struct location));
    g_autoptr(Grouping) grouping = group_by_line(scope, locations);
    g_autofree struct aggregate *aggregates = grouping_aggregate(grouping, scope->selection.metric);
    bool is_flat = overview_of(scope->profile).is_flat;
    GArray *rows = g_array_new(false, false, sizeof(struct line_row));
    for (unsigned i = 0; i < locations->len; i++)
        if (aggregates[i].total > 0)
            profile_add(rows, &(struct line_row){ g_array_index(locations, struct location, i),
                                                  aggregates[i] });
    for (unsigned i = 0; is_flat && i < rows->len; i++)
        PROFILE_ROW(rows, line_row, i)->aggregate.total = NAN;
    g_array_sort(rows, compare_rows);
    return rows;
}
