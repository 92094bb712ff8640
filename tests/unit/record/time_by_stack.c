#include "record/stack/time_by_stack.h"

#include "record/clock.h"

enum { UNSAMPLED = 999 };

static GArray *divide(const struct time_by_stack *times, int64_t total_ms, int64_t slack_ms)
{
    GArray *costs = g_array_new(false, false, sizeof(struct cost));
    time_by_stack_divide(times, total_ms * NS_PER_MS, slack_ms * NS_PER_MS,
                         (struct cost){ .node = UNSAMPLED }, costs);
    return costs;
}

static double ms_at(const GArray *costs, int32_t node)
{
    double ms = 0;
    for (guint i = 0; i < costs->len; i++)
        if (node == PROFILE_NONE || g_array_index(costs, struct cost, i).node == node)
            ms += 1000 * g_array_index(costs, struct cost, i).value;
    return ms;
}

static void test_only_likely_time_is_scaled_and_only_within_the_slack(void)
{
    struct time_by_stack times = { 0 };
    time_by_stack_at(&times, 1, 0)->certain_ns = 100 * NS_PER_MS;
    time_by_stack_at(&times, 2, 0)->likely_ns = 10 * NS_PER_MS;

    g_autoptr(GArray) near = divide(&times, 115, 5);
    g_assert_cmpfloat_with_epsilon(ms_at(near, 1), 100, 1e-6);
    g_assert_cmpfloat_with_epsilon(ms_at(near, 2), 15, 1e-6);
    g_autoptr(GArray) far = divide(&times, 200, 5);
    g_assert_cmpfloat_with_epsilon(ms_at(far, 2), 10, 1e-6);
    g_assert_cmpfloat_with_epsilon(ms_at(far, UNSAMPLED), 90, 1e-6);
    time_by_stack_clear(&times);
}

static void test_costs_add_up_to_the_total(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 2000; round++) {
        struct time_by_stack times = { 0 };
        for (int left = g_rand_int_range(random, 0, 6); left > 0; left--) {
            struct stack_time *entry = time_by_stack_at(&times, g_rand_int_range(random, 0, 4), 0);
            *(g_rand_boolean(random) ? &entry->certain_ns : &entry->likely_ns) +=
                g_rand_int_range(random, 0, 50) * NS_PER_MS;
        }
        int total_ms = g_rand_int_range(random, 0, 200);
        g_autoptr(GArray) costs = divide(&times, total_ms, g_rand_int_range(random, 0, 50));
        g_assert_cmpfloat_with_epsilon(ms_at(costs, PROFILE_NONE), total_ms, 1e-6);
        time_by_stack_clear(&times);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time-by-stack/only-likely-time-is-scaled",
                    test_only_likely_time_is_scaled_and_only_within_the_slack);
    g_test_add_func("/time-by-stack/costs-add-up-to-the-total", test_costs_add_up_to_the_total);
    return g_test_run();
}
