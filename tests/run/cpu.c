/* CPU time lands where it was spent: on the function, the line and the inlined call. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

/* On a crowded machine, a thread is often off its core at the tick. */
static double unsampled_s(const json_t *report)
{
    return report_number(json_object_get(report, "health"), "unsampled");
}

/* Five standard errors of a binomial share: chance alone fails about one run in a million. */
static void assert_share(const json_t *report, double seconds, double share)
{
    double samples = report_number(json_object_get(report, "health"), "samples");
    g_assert_cmpfloat(samples, >=, 80);
    double tolerance = 5 * sqrt(share * (1 - share) / samples);
    double cpu_s = report_sum(report, "functions", "*", "self");
    g_assert_cmpfloat_with_epsilon(cpu_s, 1, 0.1);
    g_assert_cmpfloat_with_epsilon(seconds / (cpu_s - unsampled_s(report)), share, tolerance);
}

static void check_functions(const json_t *report)
{
    assert_share(report, report_sum(report, "functions", "heavy", "self"), 0.75);
    assert_share(report, report_sum(report, "functions", "holds_light", "self"), 0.25);
    g_assert_cmpfloat(report_sum(report, "functions", "main", "total") + unsampled_s(report), >,
                      0.95);
    g_assert_cmpfloat(unsampled_s(report), <, 0.5);
    g_assert_cmpfloat(report_sum(report, "functions", "main", "self"), <, 0.02);
    const json_t *heavy = report_row(report, "functions", "heavy");
    g_assert_true(g_str_has_suffix(report_string(heavy, "file"), "programs/split.c"));
    g_assert_true(g_str_has_suffix(report_string(heavy, "module"), "/split"));
    g_assert_cmpfloat(report_number(json_object_get(report, "health"), "lost"), ==, 0);
}

static double line_seconds(const struct scratch *scratch, const json_t *report, const char *comment)
{
    g_autoptr(Outcome) found =
        scratch_try(scratch, "grep -n '%s' \"$TESTS/programs/split.c\"", comment);
    const json_t *rows = json_object_get(report, "lines");
    double seconds = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (report_number(row, "line") == g_ascii_strtod(found->out, NULL) &&
            g_str_has_suffix(report_string(row, "file"), "split.c"))
            seconds += report_number(row, "self");
    }
    return seconds;
}

static void test_time_lands_where_it_was_spent(const void *command)
{
    g_autoptr(Scratch) scratch = program_build("split.c", command);
    g_autoptr(json_t) flat = report_run(scratch, "./split");
    check_functions(flat);
    report_assert_calls(flat, "heavy", 1);
    g_assert_true(isnan(report_sum(flat, "functions", "light", "self")));

    /* The profile must hold all that the other views need. */
    scratch_run(scratch, "rm split");
    g_autoptr(json_t) lines = report_read(scratch, "--view lines p.tare");
    assert_share(flat, line_seconds(scratch, lines, "longer line"), 0.5);
    assert_share(flat, line_seconds(scratch, lines, "shorter line"), 0.25);

    g_autoptr(json_t) inlines = report_read(scratch, "--inlines p.tare");
    const json_t *light = report_row(inlines, "functions", "light");
    assert_share(flat, report_number(light, "self"), 0.25);
    g_assert_true(json_is_true(json_object_get(light, "inlined")));
    g_assert_true(isnan(report_number(light, "calls")));
}

static void test_no_counts(void)
{
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2 -g");
    g_autoptr(json_t) report = report_run(scratch, "--no-counts ./split");
    check_functions(report);
    g_assert_true(isnan(report_sum(report, "functions", "*", "calls")));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/cpu/gcc-O2", "gcc -O2 -g", test_time_lands_where_it_was_spent);
    g_test_add_data_func("/cpu/gcc-O0-no-pie", "gcc -O0 -g -fno-pie -no-pie",
                         test_time_lands_where_it_was_spent);
    g_test_add_data_func("/cpu/clang-O3", "clang -O3 -g", test_time_lands_where_it_was_spent);
    g_test_add_func("/cpu/no-counts", test_no_counts);
    return g_test_run();
}
