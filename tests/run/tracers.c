/* Debuggers find their breakpoints in a profiled program, or else the user is told. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

#define GDB "timeout 60 gdb -q -nx --batch -ex 'set debuginfod enabled off' "

static struct scratch *build(void)
{
    return program_build("debugged.c", "gcc -O2 -g");
}

/* The second breakpoint is set when the program is already running. */
static void test_program_under_gdb(void)
{
    if (skipped_without_counting() || skipped_without("gdb"))
        return;
    g_autoptr(Scratch) scratch = build();
    scratch_run(scratch, "COLUMNS=500 \"$TARE\" run " GDB "-ex 'break usleep' -ex run -ex delete "
                         "-ex 'break work' -ex continue -ex kill ./debugged >out 2>&1");
    assert_prints(scratch, "grep -c '^Breakpoint 2, .*work' out", "1\n");
    assert_prints(scratch, "grep -c 'Calls in gdb \\|was traced' out", "1\n");
}

static void test_tracer_outside_the_recording(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = build();
    scratch_run(scratch, "mkfifo pid; timeout 60 ./debugged seize <pid & "
                         "timeout 60 \"$TARE\" run -qo p.tare ./debugged wait >pid && wait $!");
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    g_assert_true(isnan(report_sum(report, "functions", "work", "calls")));
    scratch_run(scratch, "\"$TARE\" report p.tare --format json | grep 'debugged was traced'");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tracers/gdb", test_program_under_gdb);
    g_test_add_func("/tracers/outside", test_tracer_outside_the_recording);
    return g_test_run();
}
