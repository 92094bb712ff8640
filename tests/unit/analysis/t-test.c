/* Estimates and tests, against tables of Student's distribution and sums done by hand. */
#include "analysis/stats/t_test.h"

#include <glib.h>
#include <math.h>

#define SET(...)                                                                                   \
    ((struct measurements){ (double[]){ __VA_ARGS__ },                                             \
                            sizeof((double[]){ __VA_ARGS__ }) / sizeof(double) })

static void test_student(void)
{
    static const struct {
        int32_t dof;
        double alpha, t;
    } table[] = {
        { 1, 0.05, 12.706 }, { 2, 0.05, 4.303 },  { 3, 0.01, 5.841 },   { 4, 0.001, 8.610 },
        { 5, 0.05, 2.571 },  { 10, 0.01, 3.169 }, { 29, 0.001, 3.659 }, { 1000, 0.05, 1.962 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        struct estimate estimate = { -2 * table[i].t, 2, table[i].dof };
        g_assert_cmpfloat_with_epsilon(t_test_margin(estimate, table[i].alpha) / 2, table[i].t,
                                       0.001);
        g_assert_cmpfloat_with_epsilon(t_test_p_value(estimate) / table[i].alpha, 1, 0.002);
    }
}

static void test_pairs_cancel_what_they_share(void)
{
    struct measurements before = SET(10, 20, 30, 40), after = SET(11, 22, 33, 42);
    struct estimate paired = t_test_difference(before, after, true, 0);
    g_assert_cmpfloat_with_epsilon(paired.value, 2, 1e-12);
    g_assert_cmpfloat_with_epsilon(paired.error, sqrt(2.0 / 3 / 4), 1e-12);
    g_assert_cmpint(paired.dof, ==, 3);

    struct estimate apart = t_test_difference(before, after, false, 0);
    g_assert_cmpfloat_with_epsilon(apart.value, 2, 1e-12);
    g_assert_cmpfloat_with_epsilon(apart.error, sqrt((500.0 + 542.0) / 3 / 4), 1e-12);
    g_assert_cmpint(apart.dof, ==, 5);
}

/* Winsorised, the differences are 2 2 3 4 5 6 6, whose squares about 4 add up to 18. */
static void test_an_outlier_is_trimmed(void)
{
    struct estimate estimate =
        t_test_difference(SET(0, 0, 0, 0, 0, 0, 0), SET(3, 1000, 1, 2, 4, 5, 6), true, 0);
    g_assert_cmpfloat_with_epsilon(estimate.value, 4, 1e-12);
    g_assert_cmpfloat_with_epsilon(estimate.error, sqrt(18.0 / (5 * 4)), 1e-12);
    g_assert_cmpint(estimate.dof, ==, 4);
}

static void test_too_few_or_too_alike(void)
{
    struct estimate single = t_test_difference(SET(1), SET(3, 3, 3), false, 0);
    g_assert_cmpfloat(single.value, ==, 2);
    g_assert_true(isnan(t_test_p_value(single)) && isnan(t_test_margin(single, 0.05)));

    struct measurements ones = SET(1, 1, 1), twos = SET(2, 2, 2);
    g_assert_cmpfloat(t_test_p_value(t_test_difference(ones, ones, false, 0)), ==, 1);
    g_assert_cmpfloat(t_test_p_value(t_test_difference(ones, twos, false, 0)), <, 1e-9);
    g_assert_cmpfloat(t_test_p_value(t_test_difference(ones, twos, false, 1)), >, 0.05);
}

static void test_many_tests(void)
{
    g_assert_cmpfloat(t_test_holm_threshold((double[]){ 0.04, 0.01, 0.03, 0.005 }, 4, 0.05), ==,
                      0.01);
    g_assert_cmpfloat(t_test_holm_threshold((double[]){ 0.04, 0.02 }, 2, 0.05), ==, 0.04);
    g_assert_cmpfloat(t_test_holm_threshold((double[]){ 0.04, 0.03 }, 2, 0.05), <, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/t-test/student", test_student);
    g_test_add_func("/t-test/pairs-cancel-what-they-share", test_pairs_cancel_what_they_share);
    g_test_add_func("/t-test/an-outlier-is-trimmed", test_an_outlier_is_trimmed);
    g_test_add_func("/t-test/too-few-or-too-alike", test_too_few_or_too_alike);
    g_test_add_func("/t-test/many-tests", test_many_tests);
    return g_test_run();
}
