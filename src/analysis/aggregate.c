#include "analysis/aggregate.h"

/* A node in depth-first order. Its subtree is the interval from its own position to `end`. */
struct visit {
    int32_t node, end;
};

static struct visit *visit_depth_first(const GArray *nodes)
{
    struct span {
        int32_t size, next_child;
    };
    g_autofree struct span *spans = g_new0(struct span, nodes->len);
    for (int32_t i = (int32_t)nodes->len - 1; i >= 0; i--) {
        int32_t parent = PROFILE_ROW(nodes, node, i)->parent;
        spans[i].size++;
        if (parent != PROFILE_NONE)
            spans[parent].size += spans[i].size;
    }
    struct visit *visits = g_new0(struct visit, nodes->len);
    int32_t next_root = 0;
    for (int32_t i = 0; i < (int32_t)nodes->len; i++) {
        int32_t parent = PROFILE_ROW(nodes, node, i)->parent;
        int32_t *next = parent == PROFILE_NONE ? &next_root : &spans[parent].next_child;
        visits[*next] = (struct visit){ i, *next + spans[i].size };
        spans[i].next_child = *next + 1;
        *next += spans[i].size;
    }
    return visits;
}

struct grouping *grouping_new(const struct scope *scope, int32_t *groups, int32_t count)
{
    const GArray *nodes = scope->profile->nodes;
    g_autofree struct visit *visits = visit_depth_first(nodes);
    g_autofree int32_t *covered_until = g_new0(int32_t, count);
    bool *outermost = g_new0(bool, nodes->len);
    for (int32_t position = 0; position < (int32_t)nodes->len; position++) {
        int32_t *until = &covered_until[groups[visits[position].node]];
        if (position >= *until) {
            outermost[visits[position].node] = true;
            *until = visits[position].end;
        }
    }
    struct grouping grouping = { scope, count, groups, outermost };
    return g_memdup2(&grouping, sizeof grouping);
}

struct grouping *grouping_by_function(const struct scope *scope)
{
    int32_t *groups = g_new(int32_t, scope->profile->nodes->len);
    for (int32_t i = 0; i < (int32_t)scope->profile->nodes->len; i++)
        groups[i] = scope_function(scope, i);
    return grouping_new(scope, groups, (int32_t)scope->profile->functions->len);
}

void grouping_free(struct grouping *grouping)
{
    g_free(grouping->groups);
    g_free(grouping->outermost);
    g_free(grouping);
}

struct aggregate *grouping_aggregate(const struct grouping *grouping, const char *metric)
{
    const struct scope *scope = grouping->scope;
    const GArray *nodes = scope->profile->nodes;
    struct aggregate *aggregates = g_new0(struct aggregate, grouping->count);
    g_autofree double *below = g_new0(double, nodes->len);
    for (struct spending s = scope_spending(scope, metric); spending_next(&s);) {
        struct aggregate *aggregate = &aggregates[grouping->groups[s.cost->node]];
        aggregate->self += s.value;
        aggregate->share = scope->spent > 0 ? aggregate->self / scope->spent : 0;
        aggregate->samples += (double)s.samples;
        below[s.cost->node] += s.value;
    }
    for (int32_t i = (int32_t)nodes->len - 1; i >= 0; i--) {
        if (below[i] == 0)
            continue;
        int32_t parent = PROFILE_ROW(nodes, node, i)->parent;
        if (parent != PROFILE_NONE)
            below[parent] += below[i];
        if (grouping->outermost[i])
            aggregates[grouping->groups[i]].total += below[i];
    }
    return aggregates;
}

int aggregate_compare(const struct aggregate *a, const struct aggregate *b)
{
    int order = compare_descending(a->self, b->self);
    return order ? order : compare_descending(a->total, b->total);
}
