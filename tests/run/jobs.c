/* Jobs and their folders, with launchers imitated by their variables. */
#include "support/program.h"
#include "support/report.h"
#include "support/terminal.h"

/* `rank R ARGUMENT...` is one of four ranks of a job whose name is that of every other. */
#define RANK                                                                                       \
    "rank() { r=$1; shift; RANK=$r WORLD_SIZE=4 TORCHELASTIC_RUN_ID=none \"$TARE\" run \"$@\"; "   \
    "}; "
#define JOB RANK "job() { for r in $1; do rank $r -q -o job ${2:-true} & done; wait; }; "
#define JSON(arguments, query) "\"$TARE\" report --format json " arguments " | jq -c '" query "'"

static void test_each_launcher_is_recognised(void)
{
    static const char *const launchers[] = {
        "RANK=2 WORLD_SIZE=5 TORCHELASTIC_RUN_ID=x SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_NTASKS=1",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=5 SLURM_PROCID=0 SLURM_STEP_ID=1",
        "PMI_RANK=2 PMI_SIZE=5 RANK=0",
        "PMI_RANK=2 PMI_SIZE=5 RANK=0 WORLD_SIZE=1",
        "RANK=2 WORLD_SIZE=5 LOCAL_RANK=0 PMI_RANK=0 PMI_SIZE=1",
        "RANK=2 WORLD_SIZE=5",
        "PMI_ID=2 PMI_SIZE=5",
        "PMIX_RANK=2 PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_STEP_NUM_TASKS=5",
        "SLURM_PROCID=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=5 SLURM_NTASKS=64",
        "FLUX_TASK_RANK=2 FLUX_JOB_SIZE=5 FLUX_JOB_ID=f2 SLURM_PROCID=0 SLURM_STEP_ID=0",
        "FLUX_TASK_RANK=2 FLUX_JOB_SIZE=5 FLUX_JOB_ID=f2 PMIX_RANK=2 SLURM_STEP_NUM_TASKS=3",
        "PALS_RANKID=2 PALS_APID=5c1e PMI_SIZE=5",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autofree char *line = g_strdup_printf(
            "%s \"$TARE\" run sh -c 'true | cat' 2>&1; test -d sh.tare && %s", launchers[i],
            JSON("", "[.run.rank_count, ([.processes[].rank] | unique)]"));
        assert_prints(scratch, line, "[5,[2]]\n");
    }
}

static void test_a_script_or_shell_is_no_rank(void)
{
    static const char *const environments[] = {
        "SLURM_PROCID=0 SLURM_JOB_ID=7 SLURM_NTASKS=8",
        "SLURM_PROCID=0 SLURM_JOB_ID=7 SLURM_STEP_ID=4294967290",
        "RANK=1",
        "RANK=captain WORLD_SIZE=large",
        "PMI_RANK=-1",
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++) {
        g_autofree char *line =
            g_strdup_printf("%s \"$TARE\" run -q true && test -f true.tare && %s", environments[i],
                            JSON("", ".ranks"));
        assert_prints(scratch, line, "[]\n");
    }
}

/* The shell of `srun --pty` has a terminal. The tasks of a step that is started from it have its
 * variables, but no terminal. */
static void test_step_from_an_interactive_shell(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    struct terminal terminal = terminal_open(scratch, "bash --norc --noediting -i");
    terminal_type(&terminal,
                  "export SLURM_PTY_PORT=4000 SLURM_JOB_ID=7 SLURM_STEP_NUM_TASKS=4 "
                  "SLURM_PROCID=0 SLURM_STEP_ID=0; \"$TARE\" run -q -o shell.tare true; "
                  "for r in 0 1 2 3; do SLURM_STEP_ID=1 SLURM_PROCID=$r setsid -w \"$TARE\" run -q "
                  "true; done; echo ended $((6 * 7))\n",
                  "ended 42");
    terminal_close(&terminal);
    assert_prints(scratch, "test -f shell.tare && " JSON("true.tare", "[.ranks[].rank]"),
                  "[0,1,2,3]\n");
}

/* Flux and PALS set PMI's variables, but no PMI_JOBID. */
static void test_launcher_names_a_job_of_pmi(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(
        scratch,
        "for v in FLUX_JOB_ID PALS_APID; do for r in 0 1; do env $v=$r PMI_RANK=$r "
        "PMI_SIZE=2 \"$TARE\" run -q -o $v true; done; " JSON("$v", "[.processes[].rank]") "; done",
        "[1]\n[1]\n");
}

static void test_only_the_first_rank_prints(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(
        scratch,
        RANK
        "for r in 3 2 1 0; do rank $r -o deep/job true; done 2> said; "
        "grep -c '^tare: ' said; grep -o '4 ranks on 1 host' said; grep -o 'Saved [a-z/]*' said",
        "1\n4 ranks on 1 host\nSaved deep/job\n");
    assert_prints(scratch, RANK "rank 0 -o other false 2>&1 | grep only",
                  "This is only rank 0 of 4.\n");
}

static void test_troubled_ranks_are_named(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, RANK "rank 0 -q -o job false; rank 2 -q -o job sh -c 'kill -9 $$'; "
                              "rank 3 -q -o job sh -c 'until ls job/rank-3.*.partial.tare; do "
                              "sleep 0.1; done; kill -9 $PPID'; true");
    static const char *const commands[] = { "report job", "export job --to folded -o f 2>&1",
                                            "compare job job | sed 's/^B: //'" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *line =
            g_strdup_printf("\"$TARE\" %s | grep '^Rank' | cut -d: -f1", commands[i]);
        assert_prints(scratch, line,
                      "Rank 1 is missing from all figures\nRank 2 was killed by SIGKILL.\n"
                      "Rank 0 has exited with an error.\nRank 3 has only a snapshot\n");
    }
    assert_prints(scratch, JSON("job", ".health.missing_ranks, [.ranks[] | .ending, .exit_status]"),
                  "[{\"first\":1,\"last\":1}]\n[\"exit\",1,\"signal\",137,\"unfinished\",null]\n");
    scratch_run(scratch, "\"$TARE\" merge job -o job/all.tare");
    assert_prints(scratch, JSON("job", "[.processes[] | select(.parent == null).rank]"),
                  "[0,2,3]\n");
}

static void test_a_crash_stands_apart_from_what_it_brought_down(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, RANK "for r in 0 1 3; do rank $r -q -o job sh -c 'kill -TERM $$'; done; "
                              "rank 2 -q -o job sh -c 'ulimit -c 0; kill -SEGV $$'; true");
    assert_prints(scratch, "\"$TARE\" report job | grep '^Rank'",
                  "Rank 2 was killed by SIGSEGV.\nRanks 0-1, 3 were killed by SIGTERM.\n");
    assert_prints(scratch, JSON("job", ".run.exit_status"), "139\n");
}

/* Only a lower bound, which no load can break. */
static void test_a_rank_that_is_told_to_end_waits_for_the_others(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    int64_t start_us = g_get_monotonic_time();
    assert_prints(scratch, RANK "rank 1 -o job sh -c 'kill $PPID; exec sleep 100'; echo $?",
                  "143\n");
    g_assert_cmpint(g_get_monotonic_time() - start_us, >=, G_USEC_PER_SEC);
}

static void test_a_closed_window_is_no_snapshot(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, RANK "for r in 3 2 1 0; do rank $r --for 0.05 -o job sh -c "
                              "'until ls job/rank-$RANK.*[0-9].tare; do sleep 0.1; done' "
                              "> /dev/null 2> said; done");
    assert_prints(scratch, "grep '^Rank' said",
                  "Ranks 0-3 were still running when recording ended.\n");
}

static void test_copies_of_a_program_are_one(void)
{
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2 -g -Wl,--build-id");
    scratch_run(scratch, RANK "cp split copy; rank 0 -q -o job ./split & rank 1 -q -o job ./copy; "
                              "wait");
    assert_prints(scratch, JSON("job", "[.imbalance[] | select(.name == \"heavy\").self.min > 0]"),
                  "[true]\n");
}

static void test_an_earlier_job_is_never_mixed_in(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    /* The pause is longer than the ranks of one job could take to start. */
    scratch_run(scratch, JOB "before=$(date +%%s); job '0 1 2 3' true; sleep $(($(date +%%s) - "
                             "before + 2)); job '0 2' env");
    assert_prints(scratch,
                  JSON("job", "[.processes[] | .rank, .name], [.health.notes[].topic | select(. == "
                              "\"earlier-jobs\")]"),
                  "[0,\"env\",2,\"env\"]\n[\"earlier-jobs\"]\n");
    assert_prints(scratch, JSON("job --part 1", "[.processes[].name]"),
                  "[\"true\",\"true\",\"true\",\"true\"]\n");
    assert_prints(scratch, JSON("job/*", "[.processes[] | .run]"), "[0,0,0,0,1,1]\n");
    assert_prints(scratch, "\"$TARE\" compare job | grep '^A is'",
                  "A is a profile of true, and B of env.\n");
    assert_prints(scratch, "\"$TARE\" report job --part 3 2>&1; echo $?",
                  "tare: job holds 2 jobs, so there is no --part 3\n2\n");
}

static void test_a_damaged_file_is_left_out_and_named(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, JOB "job '0 1 2 3' && truncate -s 9000 job/rank-1.*");
    assert_prints(scratch,
                  "\"$TARE\" report job | grep -o -e '^Rank 1 is missing' -e 'is cut short'",
                  "Rank 1 is missing\nis cut short\n");
    assert_prints(scratch, "\"$TARE\" merge job/* -o all.tare 2>&1 | grep -c 'is cut short'; ls",
                  "1\njob\n");
}

static void test_a_job_and_a_single_run_keep_out_of_each_others_way(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  RANK "\"$TARE\" run -q true; cp true.tare kept; for r in 0 1 2 3; do rank $r -q "
                       "true & done; wait; "
                       "cmp kept true.old.tare && \"$TARE\" run -q true; ls; ls true.tare | wc -l",
                  "kept\ntrue.old.tare\ntrue.single.tare\ntrue.tare\n4\n");
    assert_prints(
        scratch, RANK "rank 0 -o kept true 2>&1; echo $?",
        "tare: cannot make the folder kept, for a file from each rank: Not a directory\n125\n");
    assert_prints(scratch, RANK "rank 0 --runs 2 true 2>&1 | cut -d';' -f1",
                  "tare: one rank cannot repeat a job\n");
    scratch_run(scratch, "SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_NTASKS=1 \"$TARE\" run -q --runs 2 "
                         "-o alone.tare true");
    assert_prints(scratch, JSON("alone.tare", ".run.timed_runs"), "2\n");
    assert_prints(scratch, "\"$TARE\" report alone.tare true.tare | grep -o 'different sizes.*'",
                  "different sizes, such as 4 and 1 ranks.\n");
}

static void test_every_command_takes_the_folder(void)
{
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2 -g");
    scratch_run(scratch, JOB "job '0 1' '--timeline ./split'");
    assert_prints(scratch, "\"$TARE\" show heavy job | grep -c 'Per rank'", "1\n");
    assert_prints(scratch, "\"$TARE\" export job --to tau -o tau 2>/dev/null; ls tau",
                  "profile.0.0.0\nprofile.1.0.0\n");
    assert_prints(scratch,
                  "\"$TARE\" export job --to perfetto -o - | jq -c '[.traceEvents[] | "
                  "select(.name == \"process_name\").args.name] | unique'",
                  "[\"split (rank 0)\",\"split (rank 1)\"]\n");
    assert_prints(scratch, "\"$TARE\" compare job job --format json | jq .ratio", "1\n");
    scratch_run(scratch, "\"$TARE\" html job -o job.html && \"$TARE\" merge job -o job.tare");
    if (TARE_COUNTING)
        scratch_run(scratch, "\"$TARE\" statics split --profile job");
    g_autoptr(json_t) total = report_read(scratch, "job.tare"),
                      mean = report_read(scratch, "job --mean");
    report_assert_calls(total, "heavy", 2);
    report_assert_calls(mean, "heavy", 1);
}

static void test_merging_refuses_what_would_be_false(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(
        scratch, JOB
        "job '0 1 2 3'; echo 'main;f 3' > a.folded; echo 'main;f 5' > b.folded; "
        "\"$TARE\" merge job/rank-[01].* -o a.tare && \"$TARE\" merge job/rank-[12].* -o b.tare");
    assert_prints(
        scratch, "\"$TARE\" merge a.tare b.tare -o c.tare 2>&1; test ! -e c.tare",
        "tare: a.tare and b.tare have some ranks or runs in common, which would count twice\n");
    assert_prints(scratch,
                  "\"$TARE\" merge a.tare a.folded -o c.tare 2>&1 | grep -c 'cannot be added'",
                  "1\n");
    assert_prints(scratch,
                  "for m in x y; do printf 'events: %s\\nfn=f\\n1 1\\n' $m > $m; done; "
                  "\"$TARE\" merge x y -o c.tare 2>&1; test ! -e c.tare",
                  "tare: y has no metric in common with the profile before it, so they cannot be "
                  "merged\n");
    assert_prints(scratch, "\"$TARE\" merge job -o - 2>&1; test ! -e ./-",
                  "tare: a .tare file cannot go to standard output; name a file with -o\n");
    assert_prints(scratch, JSON("a.tare job", "[.ranks[].rank]"), "[0,1,2,3]\n");
    assert_prints(
        scratch,
        "\"$TARE\" merge a.folded b.folded -o c.tare && " JSON("c.tare", ".functions[0].self"),
        "4\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jobs/launchers", test_each_launcher_is_recognised);
    g_test_add_func("/jobs/no-rank", test_a_script_or_shell_is_no_rank);
    g_test_add_func("/jobs/one-prints", test_only_the_first_rank_prints);
    g_test_add_func("/jobs/troubled-ranks", test_troubled_ranks_are_named);
    g_test_add_func("/jobs/crash", test_a_crash_stands_apart_from_what_it_brought_down);
    g_test_add_func("/jobs/told-to-end", test_a_rank_that_is_told_to_end_waits_for_the_others);
    g_test_add_func("/jobs/window", test_a_closed_window_is_no_snapshot);
    g_test_add_func("/jobs/copies", test_copies_of_a_program_are_one);
    g_test_add_func("/jobs/earlier-job", test_an_earlier_job_is_never_mixed_in);
    g_test_add_func("/jobs/damaged-file", test_a_damaged_file_is_left_out_and_named);
    g_test_add_func("/jobs/single-run", test_a_job_and_a_single_run_keep_out_of_each_others_way);
    g_test_add_func("/jobs/every-command", test_every_command_takes_the_folder);
    g_test_add_func("/jobs/merge-refuses", test_merging_refuses_what_would_be_false);
    g_test_add_func("/jobs/step-from-an-interactive-shell", test_step_from_an_interactive_shell);
    g_test_add_func("/jobs/launcher-names-a-job-of-pmi", test_launcher_names_a_job_of_pmi);
    return g_test_run();
}
