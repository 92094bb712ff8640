/* `tare compare -c`: what it runs, in what conditions, and what ends it. */
#include "support/program.h"
#include "support/report.h"

#include <string.h>

#define COMPARE "\"$TARE\" compare "

static json_t *read_json(const struct scratch *scratch, const char *arguments)
{
    g_autoptr(Outcome) got = scratch_try(scratch, COMPARE "--format json %s", arguments);
    g_assert_cmpstr(got->err, ==, "");
    g_assert_cmpint(got->status, ==, 0);
    return json_loads(got->out, 0, NULL);
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        g_error("no \"%s\" in:\n%s", part, text);
}

static void test_change_is_found_and_explained(void)
{
    g_autoptr(Scratch) scratch = program_build("versions.c", "gcc -O3 -g");
    scratch_run(scratch, "gcc -O3 -g -DSECOND \"$TESTS/programs/versions.c\" -o second && "
                         "nm second | grep -q 'step\\.constprop'");
    g_autoptr(json_t) json =
        read_json(scratch, "-c './versions 200 400' -c './second 10' --runs 12 -o kept");
    g_assert_cmpstr(report_string(json, "verdict"), ==, "faster");
    const json_t *interval = json_object_get(json, "ratio_interval");
    g_assert_cmpfloat(json_real_value(json_array_get(interval, 0)), <,
                      report_number(json, "ratio"));
    g_assert_cmpfloat(json_real_value(json_array_get(interval, 1)), >,
                      report_number(json, "ratio"));

    const json_t *step = report_row(json, "functions", "step");
    g_assert_true(json_is_true(json_object_get(step, "significant")));
    g_assert_cmpfloat(report_number(step, "before"), >, 3 * report_number(step, "after"));
    const json_t *wait = json_array_get(json_object_get(json, "waits"), 0);
    g_assert_cmpstr(report_string(wait, "kind"), ==, "sleep");
    g_assert_cmpstr(report_string(wait, "where"), ==, "rest");
    const json_t *before = json_array_get(json_object_get(json, "sides"), 0);
    g_assert_cmpfloat(report_number(wait, "before"), >, 0.3);
    g_assert_cmpfloat(report_number(wait, "before"), <, report_number(before, "wall"));
    if (TARE_COUNTING) {
        g_assert_cmpfloat(report_number(step, "calls_before"), ==, 200);
        g_assert_cmpfloat(report_number(step, "calls_after"), ==, 10);
        g_assert_cmpstr(report_string(report_row(json, "functions", "prepare"), "status"), ==,
                        "vanished");
        g_assert_cmpstr(report_string(report_row(json, "functions", "prepare_better"), "status"),
                        ==, "new");
    }

    g_autoptr(json_t) saved = report_read(scratch, "kept/A.tare");
    g_assert_cmpfloat_with_epsilon(report_sum(saved, "functions", "step", "self"),
                                   report_number(step, "before"), 1e-9);
    g_autoptr(Outcome) gated =
        scratch_try(scratch, COMPARE "kept/B.tare kept/A.tare --fail-if-slower 5%%");
    g_assert_cmpint(gated->status, ==, 1);
    assert_holds(gated->out, "B is slower than A");
    assert_holds(gated->out, "asleep in rest");
    assert_holds(gated->err, "--fail-if-slower 5% failed");
    scratch_run(scratch, COMPARE "kept/A.tare kept/B.tare --fail-if-slower 5%%");
}

/* Each round has every command, and every second round mirrors the one before. */
static void test_order_of_runs(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(json_t) json = read_json(scratch, "--max-time 0 --no-counts -c 'printf a >>log' "
                                                "-c 'printf b >>log' -c 'printf c >>log'");
    g_assert_cmpstr(report_string(json, "stopped"), ==, "limit");
    g_assert_cmpuint(json_array_size(json_object_get(json, "other_pairs")), ==, 2);
    scratch_run(scratch, "grep -xP 'abc((.)(?!\\2)(.)(?!\\2|\\3)(.)\\4\\3\\2){3}' log");
}

static void test_only_one_run_is_patched(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("peek-own-code.c", "gcc -O0");
    scratch_run(scratch, "./peek-own-code > plain && " COMPARE
                         "--runs 3 -c './peek-own-code >> out' -c true");
    assert_prints(scratch, "grep -n -x -f plain out | cut -d: -f1 | xargs", "1 3 4 5\n");
}

static void test_bare_runs_have_nothing_inside(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *commands =
        "--runs 2 -c 'grep -c libtare-runtime /proc/self/maps >> log; true' -c 'sleep 0.1'";
    g_autofree char *arguments = g_strconcat("--bare -o kept ", commands, NULL);
    g_autoptr(json_t) json = read_json(scratch, arguments);
    const json_t *sleeper = json_array_get(json_object_get(json, "sides"), 1);
    g_assert_cmpfloat(report_number(sleeper, "wall"), >=, 0.1);
    g_assert_true(json_is_null(json_object_get(sleeper, "total")));
    g_assert_cmpuint(json_array_size(json_object_get(json, "functions")), ==, 0);
    assert_prints(scratch, "xargs < log; rm log", "0 0 0\n");
    scratch_run(scratch, "\"$TARE\" report kept/B.tare && " COMPARE "kept/A.tare kept/B.tare");
    scratch_run(scratch, COMPARE "%s && test -s log && ! grep -x 0 log", commands);
}

static void test_input_and_output(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  "seq 5 > five; " COMPARE "--runs 2 --no-counts -c 'wc -l >> log' "
                  "-c 'seq 1000000; echo noise >&2' < five 2>&1 | grep -c -x -e noise -e 999; "
                  "xargs < log",
                  "0\n5 5 5\n");
    assert_prints(scratch,
                  COMPARE "--runs 1 -c ': ; :' -c ':' --format json | jq "
                          "'[.functions[].calls_before | values] | length'",
                  "0\n");
    /* Quoted, a shell's signs are plain text, and no shell is started. */
    scratch_run(scratch, COMPARE "--runs 1 -o kept -c \"touch 'a|b'\" -c 'touch \"c;d\"' && "
                                 "ls 'a|b' 'c;d' && \"$TARE\" report kept/A.tare >said && "
                                 "! grep /sh said");
}

static void test_failure_stops_it(void)
{
    static const char *const cases[][2] = {
        { "'echo >> log; [ $(wc -l < log) -lt 4 ] || { seq 50; echo disk full >&2; exit 7; }'",
          "  49\n  50\n  disk full\n" },
        { "'exit 7'", "exit 7 failed with exit status 7" },
        { "'kill -KILL $$'", "killed by signal 9" },
        { "'printf \"\\033[2J\"; false'", "\\x1b[2J" },
        { "./missing", "cannot run ./missing" },
        { "\"echo 'open\"", "cannot read the command" },
        { "' '", "-c needs a command" },
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) got = scratch_try(scratch, COMPARE "-c true -c %s", cases[i][0]);
        g_assert_cmpint(got->status, ==, 2);
        g_assert_cmpstr(got->out, ==, "");
        assert_holds(got->err, cases[i][1]);
    }
    assert_prints(scratch, "wc -l < log", "4\n");
}

static void test_unknown_thread_stops_it_early(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) got = scratch_try(
        scratch, COMPARE "--thread typo --no-counts --runs 9 -c 'echo | tee -a log' -c 'echo hi'");
    g_assert_cmpint(got->status, ==, 2);
    g_assert_true(g_str_has_prefix(got->err, "tare: in echo | tee -a log: no thread"));
    assert_prints(scratch, "wc -l < log", "2\n");
}

/* The command ignores the signal, and sends it in its third round. */
static void test_a_signal_ends_it_with_whole_rounds(void)
{
    static const char *const cases[][2] = { { "INT", "130\n" }, { "TERM", "143\n" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autofree char *line = g_strdup_printf("env --default-signal " COMPARE
                                                "--format json --no-counts --runs 50 -c true -c "
                                                "'trap \"\" %s; echo >> log; [ $(wc -l < log) != 4 "
                                                "] || { kill -%s $PPID; sleep 0.3; }' "
                                                "> out; echo $?",
                                                cases[i][0], cases[i][0]);
        assert_prints(scratch, line, cases[i][1]);
        assert_prints(scratch, "jq -c '[.stopped, .sides[].runs]' out", "[\"interrupted\",2,2]\n");
    }
}

static void test_progress_on_a_terminal(void)
{
    if (skipped_without("script"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) got = scratch_try(scratch, "TERM=xterm script -qec '" COMPARE
                                                  "--runs 2 --no-counts -c cat -c true' /dev/null");
    g_assert_cmpint(got->status, ==, 0);
    assert_holds(got->out, "[                    ] 0 s, warming up: cat");
    assert_holds(got->out, "[################    ]");
    assert_holds(got->out, "round 2: true");
}

static void test_gpu_work(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) found = scratch_try(scratch, "ls /etc/OpenCL/vendors/*.icd");
    if (!TARE_OPENCL || found->status != 0) {
        g_test_skip("it needs OpenCL and a driver");
        return;
    }
    scratch_run(scratch, "gcc -O2 -pthread \"$TESTS/programs/opencl-user.c\" -o user -lOpenCL");
    g_autoptr(json_t) json = read_json(scratch, "--runs 2 --no-counts -c true -c './user work'");
    const json_t *sides = json_object_get(json, "sides"), *quick = report_row(json, "gpu", "quick");
    g_assert_true(json_is_null(json_object_get(json_array_get(sides, 0), "gpu")));
    g_assert_cmpfloat_with_epsilon(report_number(json_array_get(sides, 1), "gpu"),
                                   report_sum(json, "gpu", "*", "after"), 1e-9);
    g_assert_cmpfloat(report_number(quick, "calls_before"), ==, 0);
    g_assert_cmpfloat(report_number(quick, "calls_after"), ==, 100);
    g_assert_cmpstr(report_string(quick, "status"), ==, "new");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/change-is-found-and-explained", test_change_is_found_and_explained);
    g_test_add_func("/compare/order-of-runs", test_order_of_runs);
    g_test_add_func("/compare/only-one-run-is-patched", test_only_one_run_is_patched);
    g_test_add_func("/compare/bare-runs-have-nothing-inside", test_bare_runs_have_nothing_inside);
    g_test_add_func("/compare/input-and-output", test_input_and_output);
    g_test_add_func("/compare/failure-stops-it", test_failure_stops_it);
    g_test_add_func("/compare/unknown-thread-stops-it-early", test_unknown_thread_stops_it_early);
    g_test_add_func("/compare/a-signal-ends-it-with-whole-rounds",
                    test_a_signal_ends_it_with_whole_rounds);
    g_test_add_func("/compare/progress-on-a-terminal", test_progress_on_a_terminal);
    g_test_add_func("/compare/gpu-work", test_gpu_work);
    return g_test_run();
}
