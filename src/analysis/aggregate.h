/* aggregate: adds up the call tree by groups of nodes, such as those of one function or one line.
 * It takes linear time and no recursion, whatever the tree's shape. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"

struct aggregate {
    double self;    /* The amount with a node of the group on top of the stack. */
    double total;   /* The amount with one anywhere on the stack. Recursion counts once. */
    double share;   /* `self` as a fraction of the scope's total. */
    double samples; /* The number of samples in `self`. */
};

typedef struct grouping {
    const struct scope *scope;
    int32_t count;
    int32_t *groups; /* The group of each node. */
    bool *outermost; /* For each node, whether none of its ancestors is in its group. */
} Grouping;

/* Takes ownership of `groups`, which gives each node a group number below `count`. */
struct grouping *grouping_new(const struct scope *scope, int32_t *groups, int32_t count);
/* Returns the grouping whose group numbers are the indexes of functions. */
struct grouping *grouping_by_function(const struct scope *scope);
void grouping_free(struct grouping *grouping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grouping, grouping_free)

/* Returns one aggregate of `metric` for each group. The caller frees the array. */
struct aggregate *grouping_aggregate(const struct grouping *grouping, const char *metric);

/* Orders by self, then by total, largest first. */
int aggregate_compare(const struct aggregate *a, const struct aggregate *b);

static inline int compare_descending(double a, double b)
{
    return (a < b) - (a > b);
}

/* Orders by time, and then by calls, which may be unknown. */
static inline int compare_heaviest(double a_time, double a_calls, double b_time, double b_calls)
{
    int order = compare_descending(a_time, b_time);
    return order ? order : compare_descending(a_calls > 0 ? a_calls : 0, b_calls > 0 ? b_calls : 0);
}
