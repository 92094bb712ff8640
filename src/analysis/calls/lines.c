#include "analysis/calls/lines.h"

#include "analysis/ids.h"
#include "analysis/overview.h"

#include <math.h>

static struct grouping *group_by_line(const struct scope *scope, GArray *sites)
{
    const GArray *nodes = scope->profile->nodes;
    g_auto(Ids) files = IDS_INIT, parts = IDS_INIT, lines = IDS_INIT;
    int32_t *groups = g_new(int32_t, nodes->len);
    for (int32_t i = 0; i < (int32_t)nodes->len; i++) {
        const struct node *node = PROFILE_ROW(nodes, node, i);
        struct site site = { scope_function(scope, i), node->line, node->file };
        int32_t part = ids_of_pair(&parts, site.function, ids_get(&files, (uintptr_t)site.file));
        groups[i] = ids_of_pair(&lines, part, site.line);
        if (groups[i] == (int32_t)sites->len)
            g_array_append_val(sites, site);
    }
    return grouping_new(scope, groups, lines.count);
}

static int compare_rows(const void *first, const void *second)
{
    const struct line_row *a = first, *b = second;
    return tally_compare(&a->tally, &b->tally);
}

GArray *line_rows(const struct scope *scope)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    g_autoptr(Grouping) grouping = group_by_line(scope, sites);
    g_autofree struct tally *tallies = grouping_tally(grouping, scope->selection.metric);
    bool is_flat = overview_of(scope->profile).is_flat;
    GArray *rows = g_array_new(false, false, sizeof(struct line_row));
    for (unsigned i = 0; i < sites->len; i++)
        if (tallies[i].total > 0)
            profile_add(rows,
                        &(struct line_row){ g_array_index(sites, struct site, i), tallies[i] });
    for (unsigned i = 0; is_flat && i < rows->len; i++)
        PROFILE_ROW(rows, line_row, i)->tally.total = NAN;
    g_array_sort(rows, compare_rows);
    return rows;
}
