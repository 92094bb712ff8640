/* The program's working folder does not change, and yet a killed tare leaves a profile. */
#include "support/program.h"
#include "support/report.h"

/* The program works in "work", beside the cache. Its script can wait for its own snapshot. */
static struct scratch *prepare(void)
{
    struct scratch *scratch = scratch_new();
    scratch_run(scratch, "mkdir work && cat > await <<'EOF'\n"
                         "for i in $(seq 600); do\n"
                         "  \"$TARE\" report \"$1\" >/dev/null 2>&1 && exit; sleep 0.05\n"
                         "done; exit 1\n"
                         "EOF");
    return scratch;
}

#define KILL_TARE_AFTER(snapshot) "sh -c 'sh ../await " snapshot "; kill -9 $PPID'; "
#define COUNT_STORED "find ../.cache -name '*.partial.tare' | wc -l"
#define ENDING(path) "\"$TARE\" report " path " --format json | jq -r .run.ending"

static void test_folder_does_not_change(void)
{
    static const char *const options[] = { "", "-o sh.tare", "-o \"$PWD/../work/sh.tare\"",
                                           "--no-counts --runs 2" };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autoptr(Scratch) scratch = prepare();
        scratch_run(scratch,
                    "cd work && touch -d @1000 . && \"$TARE\" run -q %s sh -c "
                    "'sh ../await sh.partial.tare && ls -A && stat -c %%Y .' > ../seen",
                    options[i]);
        assert_prints(scratch, "uniq seen; cd work; ls -A; " COUNT_STORED, "1000\nsh.tare\n0\n");
    }
}

static void test_killed_tare_leaves_a_profile(void)
{
    g_autoptr(Scratch) scratch = prepare();
    assert_prints(scratch,
                  "cd work; \"$TARE\" run -q sh -c true; "
                  "\"$TARE\" run " KILL_TARE_AFTER("sh.partial.tare") "ls -A",
                  "sh.tare\n");
    assert_prints(scratch, "cd work; " ENDING(""), "unfinished\n");
    assert_prints(scratch, "cd work; " ENDING("*.partial.tare"), "unfinished\n");
    assert_prints(scratch, "ln -s work link; " ENDING("link/sh.partial.tare"), "unfinished\n");
    assert_prints(scratch, "\"$TARE\" report 2>&1 | grep -c 'no profile in this folder'", "1\n");
    assert_prints(scratch, "find .cache -name '*.partial.tare' -printf '%m\\n'", "600\n");
    assert_prints(scratch, "cd work; \"$TARE\" merge sh.partial.tare -o ../k; " ENDING("../k"),
                  "unfinished\n");
    assert_prints(scratch, "cd work; \"$TARE\" run -q sh -c true; " COUNT_STORED, "0\n");
}

static void test_snapshot_is_beside_a_profile_elsewhere(void)
{
    g_autoptr(Scratch) scratch = prepare();
    assert_prints(scratch,
                  "mkdir workshop; cd work; \"$TARE\" run -o ../workshop/p.tare " //
                  KILL_TARE_AFTER("../workshop/p.partial.tare") "ls ../workshop",
                  "p.partial.tare\n");
}

static void test_complete_runs_are_kept(void)
{
    g_autoptr(Scratch) scratch = prepare();
    assert_prints(scratch,
                  "cd work; \"$TARE\" run --no-counts --runs 5 sh -c 'echo >> ../log; sleep 1.2; "
                  "[ $(wc -l < ../log) -lt 3 ] || kill -9 $PPID'; "
                  "\"$TARE\" report --format json | jq .run.timed_runs",
                  "2\n");
}

static void test_another_tare_keeps_its_own(void)
{
    g_autoptr(Scratch) scratch = prepare();
    assert_prints(scratch,
                  "cd work; \"$TARE\" run -q sh -c 'sh ../await sh.partial.tare; "
                  "\"$TARE\" run -q sh -c true; find ../.cache -name sh.partial.tare | wc -l'",
                  "1\n");
}

/* One tare is killed while another runs, which then saves under the same name. */
static void test_killed_tare_keeps_its_own(void)
{
    static const char *const cases[][2] = { { "", "sh.partial.tare" },
                                            { "-o ../p.tare", "../p.*partial.tare" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = prepare();
        scratch_run(scratch,
                    "echo 'until [ $(find .. -name \"*.partial.tare\" -size +0 | wc -l) -ge $1 ]; "
                    "do sleep 0.05; done' >count");
        g_autofree char *line =
            g_strdup_printf("cd work; timeout 60 \"$TARE\" run -q %1$s sh -c 'until [ -e ../killed "
                            "]; do sleep 0.05; done' & "
                            "timeout 60 \"$TARE\" run %1$s sh -c 'sh ../count 2; kill -9 $PPID'; "
                            "touch ../killed; wait; "
                            "\"$TARE\" report %2$s --format json | jq -r '.run.command[2]'",
                            cases[i][0], cases[i][1]);
        assert_prints(scratch, line, "sh ../count 2; kill -9 $PPID\n");
    }
}

static void test_without_a_usable_home(void)
{
    static const char *const caches[] = { "/proc/none", "\"$PWD/cache\"" };
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++) {
        g_autoptr(Scratch) scratch = prepare();
        g_autofree char *line = g_strdup_printf(
            "cd work; export XDG_CACHE_HOME=%s; \"$TARE\" run --no-counts " //
            KILL_TARE_AFTER("sh.partial.tare") "ls -A; " ENDING("") "; \"$TARE\" run -q sh -c :",
            caches[i]);
        assert_prints(scratch, line, "unfinished\n");
    }
}

/* Entries are named FOLDER.HOST.PID, and these are of another host. */
static void test_old_snapshots_are_removed(void)
{
    g_autoptr(Scratch) scratch = prepare();
    scratch_run(scratch, "umask 077; mkdir -p .cache/tare/snapshots; cd .cache/tare/snapshots; "
                         "add() { mkdir $1; touch $1/p.partial.tare; touch -d \"$2\" $1; }; "
                         "add old.h.1 '-40 days'; add live.h.1 now; add kept.h.1 '-29 days'");
    const char *run = "cd work; \"$TARE\" run -q sh ../await sh.partial.tare; "
                      "ls ../.cache/tare/snapshots | cut -d. -f1 | uniq -c | xargs";
    assert_prints(scratch, run, "1 kept 1 live\n");
    scratch_run(scratch, "cd .cache/tare/snapshots; mkdir $(seq -f many.h.%%g 120); "
                         "touch -d '-2 hours' many.*");
    assert_prints(scratch, run, "1 live 100 many\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/snapshots/folder-does-not-change", test_folder_does_not_change);
    g_test_add_func("/snapshots/killed-tare", test_killed_tare_leaves_a_profile);
    g_test_add_func("/snapshots/elsewhere", test_snapshot_is_beside_a_profile_elsewhere);
    g_test_add_func("/snapshots/complete-runs", test_complete_runs_are_kept);
    g_test_add_func("/snapshots/another-tare", test_another_tare_keeps_its_own);
    g_test_add_func("/snapshots/no-home", test_without_a_usable_home);
    g_test_add_func("/snapshots/old-ones", test_old_snapshots_are_removed);
    g_test_add_func("/snapshots/killed-tare-keeps-its-own", test_killed_tare_keeps_its_own);
    return g_test_run();
}
