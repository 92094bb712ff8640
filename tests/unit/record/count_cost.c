#include "record/finalize/count_cost.h"

#include "profile/profile.h"

static void add_functions(GArray *counts, int32_t thread, int32_t functions, int64_t calls)
{
    for (int32_t function = 0; function < functions; function++)
        g_array_append_vals(counts, &(struct count){ thread, function, calls }, 1);
}

static void test_grows_with_the_working_set(void)
{
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(struct count));
    double hot_s = count_cost_mean_s(counts);
    g_assert_cmpfloat(hot_s, >, 0);

    /* Each thread has caches of its own. */
    for (int32_t thread = 0; thread < 20; thread++)
        add_functions(counts, thread, 100, 1000000);
    g_assert_cmpfloat(count_cost_mean_s(counts), ==, hot_s);

    /* Many functions do not matter if they are rarely called. */
    add_functions(counts, 19, 10000, 1);
    g_assert_cmpfloat(count_cost_mean_s(counts), <, 1.01 * hot_s);

    add_functions(counts, 20, 10000, 1000000);
    g_assert_cmpfloat(count_cost_mean_s(counts), >, 4 * hot_s);
}

static void test_each_arc_takes_room(void)
{
    g_autoptr(GArray) arcs = g_array_new(false, false, sizeof(struct arc));
    g_array_append_vals(arcs, &(struct arc){ .calls = 1000000 }, 1);
    double hot_s = count_cost_with_arcs_s(arcs);
    for (int32_t caller = 1; caller < 10000; caller++)
        g_array_append_vals(arcs, &(struct arc){ .caller = caller, .calls = 1000000 }, 1);
    g_assert_cmpfloat(count_cost_with_arcs_s(arcs), >, 4 * hot_s);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/count-cost/working-set", test_grows_with_the_working_set);
    g_test_add_func("/count-cost/arcs", test_each_arc_takes_room);
    return g_test_run();
}
