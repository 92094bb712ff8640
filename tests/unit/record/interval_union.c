#include "record/collect/gpu/interval_union.h"

#include <math.h>
#include <string.h>

static void add(struct interval_union *set, int64_t start_ns, int64_t end_ns)
{
    guint count = interval_union_add(set, (struct interval){ start_ns, .end_ns = end_ns });
    if (count)
        interval_union_fold(set, count);
}

static void test_agrees_with_painting(void)
{
    enum { LENGTH = 5000 };
    for (uint32_t seed = 0; seed < 50; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        struct interval_union set = { 0 };
        char painted[LENGTH + 100] = { 0 };
        for (uint32_t i = 0; i < 4 * seed; i++) {
            int start = g_rand_int_range(rand, 0, LENGTH), length = g_rand_int_range(rand, 0, 100);
            add(&set, start, start + length);
            memset(painted + start, 1, (size_t)length);
        }
        int covered = 0;
        for (size_t i = 0; i < sizeof painted; i++)
            covered += painted[i];
        g_assert_cmpint(llround(interval_union_length_s(&set) * 1e9), ==, covered);
        interval_union_clear(&set);
    }
}

static void test_stays_bounded_and_honest(void)
{
    struct interval_union set = { 0 };
    for (int64_t i = 0; i < 3 * INTERVAL_UNION_RECENT; i++)
        add(&set, 10 * (i ^ 7), 10 * (i ^ 7) + 3);
    g_assert_cmpuint(set.recent->len, <, 2 * INTERVAL_UNION_RECENT);
    g_assert_cmpint(llround(interval_union_length_s(&set) * 1e9), ==, 9 * INTERVAL_UNION_RECENT);
    add(&set, 0, 100);
    g_assert_true(isnan(interval_union_length_s(&set)));
    interval_union_clear(&set);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/coverage/painting", test_agrees_with_painting);
    g_test_add_func("/coverage/bounded", test_stays_bounded_and_honest);
    return g_test_run();
}
