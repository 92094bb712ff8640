#include "analysis/calls/cycles.h"

#include <stdbool.h>

enum { COUNT = 12 };

static void check_seed(uint32_t seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
    bool reaches[COUNT][COUNT] = { 0 };
    for (uint32_t left = seed % 25; left > 0; left--) {
        struct edge edge = { g_rand_int_range(rand, 0, COUNT), g_rand_int_range(rand, 0, COUNT) };
        g_array_append_val(edges, edge);
        reaches[edge.caller][edge.callee] = true;
    }
    for (int via = 0; via < COUNT; via++)
        for (int i = 0; i < COUNT * COUNT; i++)
            reaches[i / COUNT][i % COUNT] |= reaches[i / COUNT][via] && reaches[via][i % COUNT];

    g_autofree int32_t *cycles = cycles_find(edges, COUNT, &(int32_t){ 0 });
    for (int a = 0; a < COUNT; a++)
        for (int b = 0; b < a; b++)
            g_assert_cmpint(cycles[a] && cycles[a] == cycles[b], ==,
                            reaches[a][b] && reaches[b][a]);
}

static void test_agrees_with_reachability(void)
{
    for (uint32_t seed = 0; seed < 500; seed++)
        check_seed(seed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cycles/reachability", test_agrees_with_reachability);
    return g_test_run();
}
