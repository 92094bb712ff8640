/* Kosaraju's algorithm for strongly connected components: a depth-first search along the edges,
 * then searches against them, starting from the function that finished last. */
#include "analysis/calls/cycles.h"

#include <stdbool.h>

typedef struct search {
    const GArray *edges;
    bool is_backward;
    guint *first, *next; /* Lists of each function's edges, by their index plus 1. */
    bool *is_seen;
    GArray *stack;
} Search;

static struct search search_new(const GArray *edges, guint count, bool is_backward)
{
    struct search search = { .edges = edges,
                             .is_backward = is_backward,
                             .first = g_new0(guint, count + 1),
                             .next = g_new0(guint, edges->len + 1),
                             .is_seen = g_new0(bool, count + 1),
                             .stack = g_array_new(false, false, sizeof(int32_t)) };
    for (guint i = 0; i < edges->len; i++) {
        const struct edge *edge = &g_array_index(edges, struct edge, i);
        guint *first = &search.first[is_backward ? edge->callee : edge->caller];
        search.next[i + 1] = *first;
        *first = i + 1;
    }
    return search;
}

static void search_clear(struct search *search)
{
    g_free(search->first);
    g_free(search->next);
    g_free(search->is_seen);
    g_array_unref(search->stack);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static void visit(struct search *search, int32_t function)
{
    if (!search->is_seen[function])
        g_array_append_val(search->stack, function);
    search->is_seen[function] = true;
}

/* Appends the newly reached functions to `finished`, in post-order. */
static void search_from(struct search *search, int32_t start, GArray *finished)
{
    for (visit(search, start); search->stack->len > 0;) {
        int32_t function = g_array_index(search->stack, int32_t, search->stack->len - 1);
        guint link = search->first[function];
        if (link) {
            const struct edge *edge = &g_array_index(search->edges, struct edge, link - 1);
            search->first[function] = search->next[link];
            visit(search, search->is_backward ? edge->caller : edge->callee);
        } else {
            g_array_append_val(finished, function);
            g_array_set_size(search->stack, search->stack->len - 1);
        }
    }
}

int32_t *cycles_find(const GArray *edges, guint function_count, int32_t *cycle_count)
{
    g_auto(Search) along = search_new(edges, function_count, false);
    g_auto(Search) against = search_new(edges, function_count, true);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(int32_t));
    for (guint i = 0; i < function_count; i++)
        search_from(&along, (int32_t)i, order);
    int32_t *cycles = g_new0(int32_t, function_count + 1);
    *cycle_count = 0;
    for (guint i = order->len; i-- > 0;) {
        search_from(&against, g_array_index(order, int32_t, i), g_array_set_size(members, 0));
        *cycle_count += members->len > 1;
        for (guint j = 0; members->len > 1 && j < members->len; j++)
            cycles[g_array_index(members, int32_t, j)] = *cycle_count;
    }
    return cycles;
}
