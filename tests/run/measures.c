/* Measures that tare does not know, added with SQL, in every command. */
#include "support/program.h"
#include "support/report.h"

#include <string.h>

#define SHELL ". \"$TESTS/support/add-measure.sh\"; tare() { \"$TARE\" \"$@\"; }; "

/* Holds one.tare and two.tare, with that many timed runs of programs/split.c. */
static struct scratch *recordings;

static struct scratch *copy_recordings(void)
{
    if (!recordings) {
        recordings = program_build("split.c", "gcc -O2 -g");
        scratch_run(recordings, SHELL "tare run -q --no-memory -o one.tare ./split && "
                                      "tare run -q --runs 2 -o two.tare ./split");
    }
    struct scratch *scratch = scratch_new();
    scratch_run(scratch,
                SHELL "cp '%s'/*.tare . && cp one.tare heap.tare && "
                      "add_measure heap.tare heap bytes heavy 3e9",
                recordings->dir);
    return scratch;
}

static void assert_says(const struct scratch *scratch, const char *line, int status,
                        const char *expected)
{
    g_autoptr(Outcome) outcome = scratch_try(scratch, SHELL "{ %s; } 2>&1", line);
    if (outcome->status != status || !strstr(outcome->out, expected))
        g_error("'%s' should exit with %d and say '%s', but gave %d and:\n%s", line, status,
                expected, outcome->status, outcome->out);
}

static double self_of_heavy(const struct scratch *scratch, const char *arguments)
{
    g_autoptr(json_t) report = report_read(scratch, arguments);
    return report_sum(report, "functions", "heavy", "self");
}

static void test_bytes_in_reports(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    assert_says(scratch, "tare report heap.tare --metric heap", 0,
                ": 3.00 GB of heap in 1 thread\n");
    static const char *const views[] = { "flat", "tree", "callers", "graph", "lines", "threads" };
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autofree char *line = g_strdup_printf(
            "tare report heap.tare --metric heap --view %s | grep -E 'heavy|100.0%%.*split$'",
            views[i]);
        assert_says(scratch, line, 0, "3.00 GB");
    }
    assert_says(scratch, "tare show heavy heap.tare --metric heap", 0, "heap: 3.00 GB self (100%)");
    g_assert_cmpfloat(self_of_heavy(scratch, "heap.tare --metric heap"), ==, 3e9);
    g_assert_cmpfloat(self_of_heavy(scratch, "heap.tare --metric wall"), ==,
                      self_of_heavy(scratch, "one.tare --metric wall"));
    assert_says(
        scratch,
        "add_measure one.tare misses misses heavy 1234567; tare report one.tare --metric misses", 0,
        ": 1,234,567 misses in 1 thread\n");
}

static void test_in_a_file_of_version_1(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_says(scratch,
                "cp \"$TESTS/fixtures/version-1.tare\" old.tare && chmod u+w old.tare && "
                "sqlite3 old.tare \"INSERT INTO measures VALUES (3, 'heap', 'bytes'); "
                "INSERT INTO costs (id, thread, node, measure, value) "
                "SELECT count(*), 0, 0, 3, 3e9 FROM costs\" && tare report old.tare --metric heap",
                0, ": 3.00 GB of heap in ");
}

static void test_exports_read_back(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    static const char *const formats[] = { "pprof", "callgrind", "tau", "tau-dump" };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *line = g_strdup_printf(
            "f=%s; tare export heap.tare --metric heap --to $f -o $f && tare report $f",
            formats[i]);
        assert_says(scratch, line, 0, ": 3.00 GB of heap in 1 thread\n");
    }
    assert_says(scratch, "tare export heap.tare --metric heap --to folded -o -", 0,
                ";heavy 3000000000\n");
    assert_says(scratch, "tare export heap.tare --metric heap --to gprof -o -", 2, "only times");

    /* pprof keeps the measures that were not chosen, to the nanosecond of each stack. */
    scratch_run(scratch, SHELL "tare export heap.tare --to pprof -o all");
    g_assert_cmpfloat(self_of_heavy(scratch, "all --metric heap"), ==, 3e9);
    g_assert_cmpfloat_with_epsilon(self_of_heavy(scratch, "all"),
                                   self_of_heavy(scratch, "heap.tare"), 1e-6);
}

static void test_a_run_without_it_is_unknown(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    scratch_run(
        scratch,
        SHELL "tare merge heap.tare two.tare -o a.tare && tare merge two.tare heap.tare -o b.tare");
    g_assert_cmpfloat(self_of_heavy(scratch, "a.tare --metric heap"), ==, 3e9);
    assert_says(scratch, "tare report b.tare --metric heap", 0,
                "3.00 GB of heap in 1 thread, in the 1 of 3 runs that recorded it");
    assert_says(scratch, "sqlite3 b.tare \"SELECT sum(value) FROM stacks WHERE measure = 'heap'\"",
                0, "3000000000.0\n");
    assert_says(scratch,
                "tare report b.tare --metric heap --thread $(sqlite3 two.tare 'SELECT max(tid) "
                "FROM thread_times')",
                2, "the metric 'heap' is unknown");

    /* A run that recorded the measure, and had none of it, does count as 0. */
    scratch_run(scratch, SHELL "add_measure two.tare heap bytes nothing 0 && sqlite3 two.tare "
                               "'INSERT INTO run_measures SELECT (SELECT count(*) FROM "
                               "run_measures) + id, id, (SELECT max(id) FROM measures) FROM runs'");
    g_assert_cmpfloat_with_epsilon(self_of_heavy(scratch, "heap.tare two.tare --metric heap"), 1e9,
                                   1);
    assert_says(scratch,
                "sqlite3 two.tare \"UPDATE measures SET unit = 'blocks' WHERE name = 'heap'\"; "
                "tare merge heap.tare two.tare -o c.tare",
                2, "cannot be merged");
}

static void test_a_maximum_takes_the_largest_process(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    scratch_run(
        scratch, SHELL
        "add_measure two.tare heap bytes heavy 1e9 && tare merge heap.tare two.tare -o all.tare");
    g_assert_cmpfloat_with_epsilon(self_of_heavy(scratch, "all.tare --metric heap"), 5e9 / 3, 1);
    scratch_run(scratch,
                "sqlite3 all.tare \"UPDATE measures SET combine = 'max' WHERE name = 'heap'\"");
    g_assert_cmpfloat(self_of_heavy(scratch, "all.tare --metric heap"), ==, 3e9);
    /* A comparison takes each run's largest process, so that runs can be told apart. */
    assert_says(scratch, "tare compare all.tare heap.tare --by heap", 0,
                "1.67 GB  3.00 GB  +1.33 GB");
}

static void test_ranks_of_a_maximum(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    /* Each run becomes a rank of the first. */
    scratch_run(
        scratch, SHELL
        "add_measure two.tare heap bytes heavy 1e9 && tare merge heap.tare two.tare -o job.tare && "
        "sqlite3 job.tare \"UPDATE processes SET rank = run, run = 0; UPDATE runs SET gives_times "
        "= 1; UPDATE measures SET combine = 'max' WHERE name = 'heap'\"");
    g_autoptr(json_t) report = report_read(scratch, "job.tare --metric heap");
    g_assert_cmpfloat(report_sum(report, "functions", "heavy", "self"), ==, 3e9);
    const json_t *self = json_object_get(report_row(report, "imbalance", "heavy"), "self");
    g_assert_cmpfloat(report_number(self, "min"), ==, 1e9);
    g_assert_cmpfloat(report_number(self, "max"), ==, 3e9);
    g_assert_cmpfloat(self_of_heavy(scratch, "job.tare --metric heap --rank 2"), ==, 1e9);
}

/* Makes the folder `job` of three ranks, where rank 0 has 3 GB of heap, rank 2 has 1 GB, and rank 1
 * did not record it. In the later job `whole`, they have 3, 5 and 1 GB. */
static struct scratch *copy_jobs(void)
{
    struct scratch *scratch = copy_recordings();
    scratch_run(scratch, SHELL
                "add_rank() { mkdir -p $1 && cp one.tare $1/$2.tare && sqlite3 $1/$2.tare \"UPDATE "
                "runs SET job = '$1', rank_count = 3; UPDATE processes SET rank = $2\" && { [ -z "
                "$3 ] || add_measure $1/$2.tare heap bytes heavy $3; }; }; add_rank job 0 3e9 && "
                "add_rank job 1 && add_rank job 2 1e9 && add_rank whole 0 3e9 && add_rank whole 1 "
                "5e9 && add_rank whole 2 1e9");
    return scratch;
}

static void test_a_rank_without_it_is_unknown(void)
{
    g_autoptr(Scratch) scratch = copy_jobs();
    scratch_run(scratch, SHELL "tare merge job/1.tare job/2.tare -o half.tare && "
                               "tare merge half.tare job/0.tare -o steps.tare");
    static const char *const inputs[] = { "job", "steps.tare", "job/1.tare job/0.tare job/2.tare" };
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        g_autofree char *total = g_strconcat(inputs[i], " --metric heap", NULL);
        g_autofree char *mean = g_strconcat(total, " --mean", NULL);
        g_autoptr(json_t) report = report_read(scratch, total);
        g_assert_cmpfloat(report_sum(report, "functions", "heavy", "self"), ==, 4e9);
        g_assert_cmpfloat(self_of_heavy(scratch, mean), ==, 2e9);
        const json_t *self = json_object_get(report_row(report, "imbalance", "heavy"), "self");
        g_assert_cmpfloat(report_number(self, "mean"), ==, 2e9);
        g_assert_cmpfloat(report_number(self, "min"), ==, 1e9);
        g_assert_cmpfloat(report_number(self, "min_rank"), ==, 2);
    }
    assert_says(scratch, "tare report job --metric heap", 0,
                "4.00 GB of heap in the 2 of 3 ranks that recorded it");
    assert_says(scratch, "tare show heavy job --metric heap", 0, "Rank 1 did not record heap.");
    assert_says(scratch, "tare report job --metric heap --format json", 0,
                "\"missing_ranks\": [{\"first\": 1, \"last\": 1}]");
    assert_says(scratch, "tare report job --metric heap --view threads | tr -s ' ' | grep mean", 0,
                " 2.00 GB ");
    assert_says(scratch, "tare report job --metric heap --view runs", 0, "0  4.00 GB");
    assert_says(scratch, "tare report job --metric heap --rank 1", 2,
                "the metric 'heap' is unknown, because the chosen rank did not record it");
    assert_says(scratch, "tare report job", 0, "of CPU time in 3 ranks");
    assert_says(scratch, "tare report job/0.tare job/1.tare --metric heap --mean", 0,
                "3.00 GB of heap in the mean of the 1 of 2 ranks that recorded it");

    assert_says(scratch, "tare export job --to pprof -o all", 0, "Rank 1 did not record heap.");
    assert_says(scratch, "tare export job --metric heap --to tau -o tau 2>log && echo tau/*", 0,
                "tau/profile.0.0.0 tau/profile.2.0.0\n");
}

static void test_a_rank_without_it_in_one_run(void)
{
    g_autoptr(Scratch) scratch = copy_jobs();
    scratch_run(scratch, SHELL "tare merge job whole -o both.tare");
    g_assert_cmpfloat(self_of_heavy(scratch, "both.tare --metric heap"), ==, 9e9);
    g_assert_cmpfloat_with_epsilon(self_of_heavy(scratch, "both.tare --metric heap --mean"), 3e9,
                                   1);
    g_assert_cmpfloat(self_of_heavy(scratch, "both.tare --metric heap --rank 1"), ==, 5e9);
    assert_says(scratch,
                "sqlite3 both.tare \"SELECT sum(value) FROM stacks WHERE measure = 'heap'\"", 0,
                "9000000000.0\n");

    /* A gate must not pass just because a rank's share went unrecorded. */
    assert_says(scratch, "tare compare whole job --by heap --fail-if-slower 5%", 2,
                "the ranks that recorded 'heap' are not the same in every run");
    assert_says(scratch, "tare compare both.tare both.tare --metric heap", 2, "not the same");
    assert_says(scratch, "tare compare whole job --by heap --rank 2", 0, "1.00 GB");
    assert_says(scratch, "tare merge job -o same.tare && tare compare job same.tare --by heap", 0,
                "4.00 GB");
}

static void test_an_internal_measure_is_not_offered(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    scratch_run(scratch, SHELL "sqlite3 one.tare \"UPDATE measures SET name = 'earlier' WHERE name "
                               "= 'counting'\" && add_measure one.tare counting s heavy 0.5");
    assert_says(scratch, "tare report one.tare --metric counting", 2,
                "it has cpu, runnable, blocked, spinning, system, faults, critical, wall\n");
    g_assert_cmpfloat(self_of_heavy(scratch, "one.tare --metric wall"), ==,
                      self_of_heavy(scratch, "heap.tare --metric wall"));
}

static void test_verdicts_and_gates_on_any_total(void)
{
    g_autoptr(Scratch) scratch = copy_recordings();
    /* B does the same work on a busier machine, and takes a third more memory. */
    scratch_run(
        scratch, SHELL
        "sqlite3 two.tare 'UPDATE runs SET wall_s = 1 + id / 1e4, user_s = 1 + id / 1e4, system_s "
        "= 0' && cp two.tare a && cp two.tare b && sqlite3 b 'UPDATE runs SET wall_s = 2 * wall_s' "
        "&& add_measure a heap bytes heavy 3e9 && add_measure b heap bytes heavy 4e9");
    assert_says(scratch, "tare compare a b --fail-if-slower 5%", 1, "B is slower than A");
    assert_says(scratch, "tare compare a b --by cpu --fail-if-slower 5%", 0,
                "B shows no difference from A in CPU time");
    assert_says(scratch, "tare compare a b --by heap --fail-if-slower 5%", 1,
                "B is higher than A in heap: its total is 33% higher.");
    assert_says(scratch, "tare compare a b --by heap --fail-if-slower 50%", 0,
                "3.00 GB  4.00 GB  +1.00 GB");
    assert_says(scratch, "tare compare b a --by heap --format json", 0, "\"verdict\": \"lower\"");
    assert_says(scratch, "tare compare a b --by system --fail-if-slower 5%", 0, "no difference");
    assert_says(scratch, "tare compare a two.tare --by heap", 2,
                "in two.tare: there is no total 'heap'");
}

static void test_commands_by_cpu_time(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    /* A takes far longer, and B far more CPU time. */
    assert_says(scratch,
                "tare compare --bare --runs 6 --warmup 0 --by cpu --fail-if-slower 5% -c 'sleep "
                "0.3' -c 'awk \"BEGIN { for (i = 0; i < 2e6; i++) s += i }\"'",
                1, "B is slower than A in CPU time");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/measures/bytes-in-reports", test_bytes_in_reports);
    g_test_add_func("/measures/in-a-file-of-version-1", test_in_a_file_of_version_1);
    g_test_add_func("/measures/exports-read-back", test_exports_read_back);
    g_test_add_func("/measures/a-run-without-it-is-unknown", test_a_run_without_it_is_unknown);
    g_test_add_func("/measures/a-maximum-takes-the-largest-process",
                    test_a_maximum_takes_the_largest_process);
    g_test_add_func("/measures/ranks-of-a-maximum", test_ranks_of_a_maximum);
    g_test_add_func("/measures/a-rank-without-it-is-unknown", test_a_rank_without_it_is_unknown);
    g_test_add_func("/measures/a-rank-without-it-in-one-run", test_a_rank_without_it_in_one_run);
    g_test_add_func("/measures/an-internal-measure-is-not-offered",
                    test_an_internal_measure_is_not_offered);
    g_test_add_func("/measures/verdicts-and-gates-on-any-total",
                    test_verdicts_and_gates_on_any_total);
    g_test_add_func("/measures/commands-by-cpu-time", test_commands_by_cpu_time);
    int status = g_test_run();
    g_clear_pointer(&recordings, scratch_free);
    return status;
}
