/* --runs: counts from one patched run, and times from others that are not. */
#include "support/program.h"
#include "support/report.h"

static void test_counts_once_and_times_apart(void)
{
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2");
    g_autoptr(json_t) report = report_run(scratch, "--runs 2 ./split");
    report_assert_calls(report, "heavy", 1);
    g_assert_cmpfloat(report_number(json_object_get(report, "run"), "timed_runs"), ==, 2);
    double unsampled_s = report_number(json_object_get(report, "health"), "unsampled");
    g_assert_cmpfloat_with_epsilon(report_sum(report, "functions", "main", "total") + unsampled_s,
                                   1, 0.1);

    const json_t *run = json_object_get(report, "run"), *runs = json_object_get(report, "runs");
    g_assert_cmpuint(json_array_size(runs), ==, 2 + TARE_COUNTING);
    g_assert_cmpfloat_with_epsilon(
        report_number(json_array_get(runs, TARE_COUNTING), "wall") +
            report_number(json_array_get(runs, TARE_COUNTING + 1), "wall"),
        2 * report_number(run, "wall"), 1e-9);
    g_assert_cmpfloat_with_epsilon(report_sum(report, "functions", "*", "self"),
                                   report_sum(report, "threads", "*", "cpu") / 2, 1e-6);
    g_assert_cmpfloat(report_number(run, "peak_bytes"), >, 0);
}

static void test_only_the_first_is_patched(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    /* By the return address, since code that a program reads by name is left alone. */
    scratch_run(
        scratch,
        "echo 'void peek(void) { printf(\"%%x\", ((int *)__builtin_return_address(0))[-1]); }"
        "int main(void) { peek(); return puts(\"\") < 0; }' | "
        "gcc -include stdio.h -xc - -o own-code && ./own-code > plain && "
        "\"$TARE\" run -q --runs 2 ./own-code > out");
    assert_prints(scratch, "grep -n -x -f plain out | cut -d: -f1", "2\n3\n");
}

static void test_each_gets_the_same_input(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch, "seq 5 > five; \"$TARE\" run -q --no-counts --runs 3 wc -l < five",
                  "5\n5\n5\n");
    assert_prints(scratch,
                  "seq 99999 | { read first; \"$TARE\" run -q --no-counts --runs 2 wc -l; }",
                  "99998\n99998\n");
}

static void test_another_status_stops_the_series(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  "\"$TARE\" run -q -o p.tare --no-counts --runs 5 sh -c 'echo >> log; "
                  "[ $(wc -l < log) -lt 3 ] || exit 7'; echo $? $(wc -l < log)",
                  "7 3\n");
    assert_prints(scratch, "\"$TARE\" report p.tare | grep -c 'Run 3 of 5 ended with status 7'",
                  "1\n");
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    g_assert_cmpfloat(report_number(json_object_get(report, "run"), "timed_runs"), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/runs/counts-once-and-times-apart", test_counts_once_and_times_apart);
    g_test_add_func("/runs/only-the-first-is-patched", test_only_the_first_is_patched);
    g_test_add_func("/runs/each-gets-the-same-input", test_each_gets_the_same_input);
    g_test_add_func("/runs/another-status-stops-the-series", test_another_status_stops_the_series);
    return g_test_run();
}
