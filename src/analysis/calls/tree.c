#include "analysis/calls/tree.h"

#include "base/interner.h"

/* Whether each node has any time at or below it. */
static bool *find_live_nodes(const struct scope *scope)
{
    const GArray *nodes = scope->profile->nodes;
    bool *live = g_new0(bool, nodes->len);
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        live[s.cost->node] |= s.value > 0;
    for (int32_t i = (int32_t)nodes->len - 1; i >= 0; i--) {
        int32_t parent = PROFILE_ROW(nodes, node, i)->parent;
        if (live[i] && parent != PROFILE_NONE)
            live[parent] = true;
    }
    return live;
}

/* Makes the rows, and returns the row of each live node. */
static int32_t *merge_paths(const struct scope *scope, GArray *rows)
{
    const GArray *nodes = scope->profile->nodes;
    g_autofree bool *live = find_live_nodes(scope);
    g_auto(Interner) paths = { 0 };
    int32_t *row_of = g_new0(int32_t, nodes->len);
    for (int32_t i = 0; i < (int32_t)nodes->len; i++) {
        if (!live[i])
            continue;
        const struct node *node = PROFILE_ROW(nodes, node, i);
        int32_t parent = node->parent == PROFILE_NONE ? PROFILE_NONE : row_of[node->parent];
        struct tree_row *above =
            parent == PROFILE_NONE ? NULL : &g_array_index(rows, struct tree_row, parent);
        if (above && above->location.function == scope_function(scope, i)) {
            above->recursive |= scope->owners[i] == i;
            row_of[i] = parent;
            continue;
        }
        row_of[i] = interner_row_of_pair(&paths, parent, node->function);
        if (row_of[i] == (int32_t)rows->len)
            profile_add(rows, &(struct tree_row){
                                  .location = location_of_function(scope->profile, node->function),
                                  .parent = parent,
                                  .depth = above ? above->depth + 1 : 0,
                              });
    }
    return row_of;
}

GArray *tree_rows(const struct scope *scope)
{
    GArray *rows = g_array_new(false, false, sizeof(struct tree_row));
    g_autofree int32_t *row_of = merge_paths(scope, rows);
    struct tree_row *row = (struct tree_row *)rows->data;
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);) {
        if (s.value > 0) {
            row[row_of[s.cost->node]].aggregate.self += s.value;
            row[row_of[s.cost->node]].aggregate.samples += (double)s.samples;
        }
    }
    for (int32_t i = (int32_t)rows->len - 1; i >= 0; i--) {
        row[i].aggregate.total += row[i].aggregate.self;
        row[i].aggregate.share = row[i].aggregate.total / scope->spent;
        if (row[i].parent != PROFILE_NONE)
            row[row[i].parent].aggregate.total += row[i].aggregate.total;
    }
    return rows;
}
