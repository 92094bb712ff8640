/* Signals and pipes reach the program as if tare were not between. */
#include "support/program.h"
#include "support/report.h"

#define START_LISTENER "setsid \"$TARE\" run -q -o p.tare ./listener & " AWAIT_FILE("ready")

static void test_sigterm_arrives_once(const void *target)
{
    g_autoptr(Scratch) scratch = program_build("listener.c", "gcc -O2 -D_GNU_SOURCE");
    g_autofree char *line =
        g_strdup_printf(START_LISTENER "; kill -TERM %s; wait $!; echo $?", (const char *)target);
    assert_prints(scratch, line, "listening\ngot TERM\n7\n");
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    g_assert_cmpfloat(report_number(json_object_get(report, "run"), "exit_status"), ==, 7);
}

static void test_other_signals_are_passed_on(void)
{
    g_autoptr(Scratch) scratch = program_build("listener.c", "gcc -O2 -D_GNU_SOURCE");
    assert_prints(scratch, START_LISTENER "; kill -USR1 $!; kill -TERM $!; wait $!; echo $?",
                  "listening\ngot USR1\ngot TERM\n7\n");
    assert_prints(scratch,
                  "rm ready p.tare; " START_LISTENER "; kill -HUP $!; wait $!; echo $?; ls p.*",
                  "listening\n129\np.tare\n");
}

static void test_ignored_signals_stay_ignored(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(
        scratch,
        "env --ignore-signal=HUP,CHLD \"$TARE\" run -q sh -c 'kill -HUP $$; exit 3'; echo $?",
        "3\n");
}

/* In these two, the program goes on only when the other end of its pipe has noticed. */
static void test_closed_stdout_gives_eof(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(
        scratch,
        "\"$TARE\" run -q sh -c 'exec >&-; " AWAIT_FILE("seen") " && touch done' | "
                                                                "{ cat; touch seen; }; ls done",
        "done\n");
}

static void test_closed_stdin_stops_the_writer(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  "{ yes; touch seen; } | "
                  "\"$TARE\" run -q sh -c 'exec <&-; " AWAIT_FILE("seen") " && echo done'",
                  "done\n");
}

static void test_closed_descriptors_stay_closed(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "\"$TARE\" run -o p.tare sh -c 'cd /proc/$$/fd && ! [ -e 0 -o -e 1 -o -e 2 ]' "
                "<&- >&- 2>&- && \"$TARE\" report p.tare");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/signals/sigterm-to-tare", "$!", test_sigterm_arrives_once);
    g_test_add_data_func("/signals/sigterm-to-group", "-$!", test_sigterm_arrives_once);
    g_test_add_func("/signals/others-are-passed-on", test_other_signals_are_passed_on);
    g_test_add_func("/signals/ignored-stay-ignored", test_ignored_signals_stay_ignored);
    g_test_add_func("/signals/closed-stdout", test_closed_stdout_gives_eof);
    g_test_add_func("/signals/closed-stdin", test_closed_stdin_stops_the_writer);
    g_test_add_func("/signals/closed-from-the-start", test_closed_descriptors_stay_closed);
    return g_test_run();
}
