/* Windows of a run, and what is left when tare itself is killed. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

static void test_window(void)
{
    g_autoptr(Scratch) scratch = program_build("phases.c", "gcc -O2");
    g_autoptr(json_t) report = report_run(scratch, "--after 1.2 --for 0.6 ./phases");
    for (const char **key = (const char *[]){ "samples", "calls", NULL }; *key; key++) {
        g_assert_false(report_sum(report, "functions", "early", *key) > 0);
        g_assert_false(report_sum(report, "functions", "late", *key) > 0);
    }
    g_assert_cmpfloat(report_sum(report, "functions", "middle", "samples"), >, 0);
    /* A machine that delays the program also wakes tare late for the end of the window. */
    double wall_s = report_sum(report, "threads", "phases", "wall");
    g_assert_cmpfloat_with_epsilon(wall_s, 0.6, 0.2 + fmax(program_figure(scratch, "delay"), 0));
    if (!TARE_COUNTING)
        return;
    /* A call takes at least 10 ms. Counts and times are not read at the same instant. */
    double calls = report_sum(report, "functions", "middle", "calls");
    double longest_s = program_figure(scratch, "longest");
    g_assert_cmpfloat(calls, >=, 0.8 * wall_s / longest_s - 1);
    g_assert_cmpfloat(calls, <=, 1.2 * (wall_s + longest_s) / 0.01);
}

static void test_tare_is_killed(void)
{
    g_autoptr(Scratch) scratch = program_build("server.c", "gcc -O2 -pthread");
    scratch_run(scratch, "\"$TARE\" run -q -o server.tare true && cp server.tare earlier");
    scratch_run(scratch, "\"$TARE\" run -q ./server >/dev/null 2>&1 & sleep 12; kill -KILL $!; "
                         "sleep 0.3; touch stop && " AWAIT_FILE("stopped"));
    scratch_run(scratch, "cmp server.tare earlier");

    g_autoptr(json_t) report = report_read(scratch, "server.partial.tare");
    g_assert_cmpfloat(report_number(json_object_get(report, "run"), "wall"), >=, 12 - 10);
    g_assert_true(json_is_null(json_object_get(json_object_get(report, "run"), "exit_status")));
    g_assert_cmpfloat(report_sum(report, "functions", "main", "blocked"), >, 1);
    if (TARE_COUNTING)
        g_assert_cmpfloat(report_sum(report, "functions", "serve", "calls"), >, 5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/long-runs/window", test_window);
    g_test_add_func("/long-runs/tare-is-killed", test_tare_is_killed);
    return g_test_run();
}
