/* --time: the spread of single calls, against the program's own clock. A busy machine can only
 * lengthen calls, so the only fixed bounds are lower ones. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>
#include <string.h>

static double per_call(const json_t *report, const char *function, const char *key)
{
    return report_number(json_object_get(report_row(report, "functions", function), "per_call"),
                         key);
}

static void assert_near(double value, double expected, double share)
{
    g_assert_cmpfloat_with_epsilon(value, expected, share * expected);
}

static void check_spread(const struct scratch *scratch, const json_t *report)
{
    g_assert_cmpfloat(per_call(report, "uneven", "n"), ==, 400);
    g_assert_cmpfloat(per_call(report, "uneven", "mean"), <=,
                      program_figure(scratch, "uneven-mean"));
    g_assert_cmpfloat(per_call(report, "uneven", "mean"), >=, 0.99 * (0.95 * 2e-4 + 0.05 * 2e-3));
    assert_near(per_call(report, "uneven", "min"), program_figure(scratch, "uneven-min"), 0.01);
    assert_near(per_call(report, "uneven", "p50"), program_figure(scratch, "uneven-p50"), 0.04);
    g_assert_cmpfloat(per_call(report, "uneven", "p99"), >=, 0.96 * 2e-3);
    g_assert_cmpfloat(per_call(report, "uneven", "max"), >=, per_call(report, "uneven", "p99"));
    g_assert_cmpfloat(per_call(report, "uneven", "stddev"), >=, 0.95 * 1.8e-3 * sqrt(0.05 * 0.95));

    assert_near(per_call(report, "outer", "min"), program_figure(scratch, "outer-min"), 0.01);
    assert_near(per_call(report, "outer", "self_mean") + per_call(report, "take", "mean"),
                per_call(report, "outer", "mean"), 0.001);
    g_assert_cmpfloat(per_call(report, "outer", "self_mean"), >=, 0.99e-3);

    g_assert_cmpfloat(per_call(report, "empty", "n"), ==, 200000);
    report_assert_calls(report, "leave_every_other", 100);
    g_assert_cmpfloat(per_call(report, "leave_every_other", "n"), ==, 50);
}

static void test_spread(const void *command)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("durations.c", command);
    /* Not clock_s: the cost of timing it would be taken off loops that run until a deadline. */
    g_autoptr(json_t) by_cycles = report_run(scratch, "--time '[!c]*' ./durations");
    check_spread(scratch, by_cycles);
    g_autoptr(json_t) by_kernel = report_run(scratch, "--time '[!c]*' --no-tsc --arcs ./durations");
    check_spread(scratch, by_kernel);
}

static void test_by_thread_and_with_runs(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("durations.c", "gcc -O2 -pthread");
    g_autoptr(json_t) once = report_run(scratch, "--time uneven ./durations");
    g_autofree char *arguments =
        g_strdup_printf("p.tare --thread %.0f",
                        report_number(json_array_get(json_object_get(once, "threads"), 1), "tid"));
    g_autoptr(json_t) thread = report_read(scratch, arguments);
    g_assert_cmpfloat(per_call(thread, "uneven", "n"), ==, 200);

    g_autoptr(json_t) repeated = report_run(scratch, "--time '[!c]*' --runs 2 ./durations");
    g_assert_cmpfloat(per_call(repeated, "uneven", "n"), ==, 400);
    assert_prints(scratch,
                  "\"$TARE\" report --view timed p.tare | grep -c -e '~ .* empty ' "
                  "-e '^50 calls of leave_every_other were counted but not timed'",
                  "2\n");
}

static void test_only_the_chosen_are_timed(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("durations.c", "gcc -O2 -pthread");
    g_autoptr(json_t) report = report_run(scratch, "--time 'out*' --time nothing ./durations");
    g_assert_true(
        json_is_null(json_object_get(report_row(report, "functions", "take"), "per_call")));
    assert_near(per_call(report, "outer", "self_mean"), per_call(report, "outer", "mean"), 1e-6);
    assert_prints(scratch, "\"$TARE\" report p.tare | grep -c \"'nothing' matches no function\"",
                  "1\n");
    assert_prints(scratch,
                  "echo 'void exit(int); int main(void) { exit(0); }' | gcc -xc - -o quit && "
                  "\"$TARE\" run --time main ./quit 2>&1 | grep -c 'no such call returned'",
                  "1\n");
}

/* The return stubs must not cut the samples' stacks. */
static void test_stacks_stay_whole(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2 -g");
    g_autoptr(json_t) report = report_run(scratch, "--time '*' ./split");
    g_assert_cmpfloat(report_number(json_object_get(report, "health"), "cut_stacks"), ==, 0);
    g_assert_cmpfloat(report_sum(report, "functions", "main", "total"), >, 0.95);
}

/* NULL, and the test is skipped, if the libraries are missing. */
static Scratch *build_thrower(const char *libraries)
{
    if (skipped_without_counting())
        return NULL;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) built = scratch_try(
        scratch, "g++ -O2 \"$TESTS/awkward/cases/exceptions.cpp\" -o throws -Wl,--no-as-needed %s",
        libraries);
    if (built->status != 0 && strstr(built->err, "cannot find")) {
        g_test_skip("that unwinder is not installed");
        return NULL;
    }
    return g_steal_pointer(&scratch);
}

static void test_exceptions_pass_through(const void *libraries)
{
    g_autoptr(Scratch) scratch = build_thrower(libraries);
    if (!scratch)
        return;
    g_autoptr(json_t) report = report_run(scratch, "--time '*' ./throws");
    g_assert_cmpfloat(per_call(report, "release", "n"), ==, 41000);
}

static void test_libunwind_prevents_timing(void)
{
    g_autoptr(Scratch) scratch = build_thrower("-l:libunwind.so.8");
    if (!scratch)
        return;
    g_autoptr(Outcome) ran = scratch_try(scratch, "\"$TARE\" run --time '*' ./throws");
    g_assert_cmpint(ran->status, ==, 0);
    /* Some builds of libunwind leave exceptions to libgcc. */
    g_autoptr(Outcome) throws = scratch_try(
        scratch,
        "nm -D \"$(gcc -print-file-name=libunwind.so.8)\" | grep 'T _Unwind_RaiseException'");
    g_assert_cmpint(strstr(ran->err, "LD_PRELOAD=libgcc_s.so.1") != NULL, ==, throws->status == 0);

    g_autoptr(json_t) report =
        report_run(scratch, "--time '*' env LD_PRELOAD=libgcc_s.so.1 ./throws");
    g_assert_cmpfloat(per_call(report, "release", "n"), ==, 41000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/timed-calls/spread/gcc-O2", "gcc -O2 -pthread", test_spread);
    g_test_add_data_func("/timed-calls/spread/clang-O0", "clang -O0 -pthread", test_spread);
    g_test_add_func("/timed-calls/by-thread-and-with-runs", test_by_thread_and_with_runs);
    g_test_add_func("/timed-calls/only-the-chosen", test_only_the_chosen_are_timed);
    g_test_add_func("/timed-calls/stacks-stay-whole", test_stacks_stay_whole);
    g_test_add_data_func("/timed-calls/exceptions/static-libgcc",
                         "-static-libgcc -static-libstdc++", test_exceptions_pass_through);
    g_test_add_data_func("/timed-calls/exceptions/llvm-libunwind", "-l:libunwind.so.1",
                         test_exceptions_pass_through);
    g_test_add_func("/timed-calls/exceptions/libunwind", test_libunwind_prevents_timing);
    return g_test_run();
}
