/* Merged spreads, against the same figures from every single observation. */
#include "analysis/stats/spread.h"

#include <stdlib.h>

enum { MAX_OBSERVATIONS = 3000 };
static const double BUCKET_WIDTH = 0.25;

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. Self time is taken as half of each. */
static struct spread exactly(double *values, int n)
{
    qsort(values, n, sizeof *values, compare_values);
    double mean = 0, variance = 0;
    for (int i = 0; i < n; i++)
        mean += values[i] / n;
    for (int i = 0; i < n; i++)
        variance += (values[i] - mean) * (values[i] - mean) / n;
    return (struct spread){ n,
                            mean,
                            sqrt(variance),
                            values[0],
                            values[n - 1],
                            values[(n - 1) / 2],
                            values[(99 * n - 1) / 100],
                            mean / 2,
                            sqrt(variance) / 2 };
}

/* Each part's buckets lie on a grid of its own. */
static void add_part(struct spreads *spreads, int32_t number, double *values, int n, double shift)
{
    spreads_add(spreads, number, exactly(values, n));
    for (int first = 0, end = 0; first < n; first = end) {
        double low = floor((values[first] - shift) / BUCKET_WIDTH) * BUCKET_WIDTH + shift;
        for (end++; end < n && values[end] < low + BUCKET_WIDTH;)
            end++;
        spreads_add_bucket(spreads, number, low, low + BUCKET_WIDTH, end - first);
    }
}

static struct spread add_random(struct spreads *spreads, int32_t number, GRand *rand, double base)
{
    double values[MAX_OBSERVATIONS];
    int n = 0;
    for (int parts = g_rand_int_range(rand, 1, 7); parts > 0; parts--) {
        int size = g_rand_int_range(rand, 1, g_rand_boolean(rand) ? 4 : MAX_OBSERVATIONS / 6);
        double low = base + g_rand_double_range(rand, -20, 20);
        for (int i = 0; i < size; i++)
            values[n + i] = low + exp(g_rand_double_range(rand, -2, 4));
        add_part(spreads, number, values + n, size, g_rand_double(rand));
        n += size;
    }
    return exactly(values, n);
}

static void test_parts_merge_to_the_whole(void)
{
    /* Beside the last, a sum of squares would lose the deviation. */
    static const double bases[] = { 0, -1000, 1e9 };
    for (uint32_t seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        struct spreads *spreads = spreads_new(G_N_ELEMENTS(bases));
        struct spread truths[G_N_ELEMENTS(bases)];
        for (int32_t i = G_N_ELEMENTS(bases) - 1; i >= 0; i--)
            truths[i] = add_random(spreads, i, rand, bases[i]);
        g_autofree struct spread *merged = spreads_finish(spreads);
        for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
            struct spread got = merged[i], truth = truths[i];
            g_assert_true(got.n == truth.n && got.min == truth.min && got.max == truth.max);
            g_assert_cmpfloat_with_epsilon(got.mean, truth.mean, 1e-4);
            g_assert_cmpfloat_with_epsilon(got.stddev, truth.stddev, 1e-4);
            g_assert_cmpfloat_with_epsilon(got.self_mean, truth.self_mean, 1e-4);
            g_assert_cmpfloat_with_epsilon(got.self_stddev, truth.self_stddev, 1e-4);
            g_assert_cmpfloat_with_epsilon(got.p50, truth.p50, BUCKET_WIDTH / 2 + 1e-4);
            g_assert_cmpfloat_with_epsilon(got.p99, truth.p99, BUCKET_WIDTH / 2 + 1e-4);
            g_assert_true(got.min <= got.p50 && got.p50 <= got.p99 && got.p99 <= got.max);
        }
    }
}

static void test_what_a_part_lacks_is_unknown(void)
{
    struct spreads *spreads = spreads_new(2);
    add_part(spreads, 0, (double[]){ 1, 2, 3 }, 3, 0);
    struct spread vague = SPREAD_UNKNOWN;
    vague.n = 1;
    vague.mean = 6;
    spreads_add(spreads, 0, vague);
    add_part(spreads, 0, (double[]){ 3 }, 1, 0);
    spreads_add(spreads, 1, (struct spread){ .n = 0 });
    g_autofree struct spread *merged = spreads_finish(spreads);
    g_assert_cmpfloat(merged[0].n, ==, 5);
    g_assert_cmpfloat_with_epsilon(merged[0].mean, 3, 1e-12);
    g_assert_true(isnan(merged[0].stddev) && isnan(merged[0].min) && isnan(merged[0].max));
    g_assert_true(isnan(merged[0].p50) && isnan(merged[0].p99));
    g_assert_true(isnan(merged[1].n));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/spreads/parts-merge-to-the-whole", test_parts_merge_to_the_whole);
    g_test_add_func("/spreads/what-a-part-lacks-is-unknown", test_what_a_part_lacks_is_unknown);
    return g_test_run();
}
