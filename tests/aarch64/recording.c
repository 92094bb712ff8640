/* What is particular to AArch64, from end to end. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>

#define PROGRAMS "\"$TESTS\"/aarch64/programs/"

static double samples_in(const struct scratch *scratch, const char *glob)
{
    g_autoptr(Outcome) sum = scratch_try(scratch,
                                         "sqlite3 p.tare \"SELECT total(samples) FROM stacks WHERE "
                                         "measure = 'cpu' AND stack GLOB '%s'\"",
                                         glob);
    g_assert_cmpint(sum->status, ==, 0);
    return g_ascii_strtod(sum->out, NULL);
}

/* Each part of the program gets 20 samples or so at the slowest tick. */
static void assert_only_stack(const struct scratch *scratch, const char *callers, const char *end)
{
    g_autofree char *any = g_strconcat("*", end, NULL);
    g_autofree char *whole = g_strconcat("_start;*;main;", callers, end, NULL);
    g_assert_cmpfloat(samples_in(scratch, any), >=, 5);
    g_assert_cmpfloat(samples_in(scratch, whole), ==, samples_in(scratch, any));
}

static struct scratch *record_signed(const char *compiler, const char *argument)
{
    struct scratch *scratch = scratch_new();
    scratch_run(scratch, "%s " PROGRAMS "signed.c -o signed", compiler);
    scratch_run(scratch, "\"$TARE\" run -q -o p.tare ./signed %s", argument);
    assert_only_stack(scratch, "*", "clock_gettime*");
    return scratch;
}

static void test_stacks(const void *compiler)
{
    g_autoptr(Scratch) scratch = record_signed(compiler, "");
    assert_only_stack(scratch, "middle;", "leaf");
}

static void test_signal_frame(void)
{
    if (!getauxval(AT_SYSINFO_EHDR)) {
        g_test_skip("there is no vDSO for handlers to return to, as under qemu-user");
        return;
    }
    g_autoptr(Scratch) scratch = record_signed("gcc -O2 -mbranch-protection=standard", "signal");
    assert_only_stack(scratch, "raise;*;handler;middle;", "leaf");
}

static struct scratch *scratch_with_probed(void)
{
    struct scratch *scratch = scratch_new();
    /* The start files may lack the mark for BTI, and then so would the library. */
    scratch_run(scratch, "gcc -mbranch-protection=standard -DLIBRARY -shared -nostdlib " PROGRAMS
                         "probed.c -o probed.so && gcc -O2 " PROGRAMS
                         "probed.c \"$PWD/probed.so\" -o probed");
    return scratch;
}

static void test_probe_keeps_registers(void)
{
    g_autoptr(Scratch) scratch = scratch_with_probed();
    scratch_run(scratch, "\"$TARE\" run -q -o p.tare --probe other:busy ./probed >out");
    assert_prints(scratch, "cat out", "kept\nkept\n");
    assert_prints(scratch,
                  "\"$TARE\" report --view arguments --format json p.tare | jq -c "
                  "'[.probes[].hits], [.arguments[].mean]'",
                  "[2]\n[-3,16,30,1.5,-5]\n");
}

static void test_patched_code_stays_guarded(void)
{
    if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI)) {
        g_test_skip("this processor has no branch target identification");
        return;
    }
    g_autoptr(Scratch) scratch = scratch_with_probed();
    g_autoptr(Outcome) ran = scratch_try(
        scratch, "ulimit -c 0; \"$TARE\" run -q -o p.tare --probe other:busy ./probed stray");
    g_assert_cmpstr(ran->out, ==, "kept\nkept\n");
    g_assert_cmpint(ran->status, ==, 128 + SIGILL);
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    g_assert_cmpfloat(report_sum(report, "probes", "other:busy", "hits"), ==, 2);
}

static void test_counting_needs_x86(void)
{
    static const struct {
        const char *arguments;
        int status;
    } commands[] = {
        { "run ./split", 0 },          { "run --time heavy ./split", 125 },
        { "run --arcs ./split", 125 }, { "doctor", 0 },
        { "statics ./split", 0 },
    };
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2 -g");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Outcome) ran =
            scratch_try(scratch, "COLUMNS=999 \"$TARE\" %s 2>&1", commands[i].arguments);
        if (ran->status != commands[i].status || !strstr(ran->out, "x86-64"))
            g_error("tare %s: status %d\n%s", commands[i].arguments, ran->status, ran->out);
    }
    g_autoptr(json_t) report = report_read(scratch, "split.tare");
    g_assert_true(isnan(report_number(report_row(report, "functions", "heavy"), "calls")));
}

int main(int argc, char **argv)
{
    static const char *const builds[][2] = {
        { "/stacks/gcc", "gcc -O2 -mbranch-protection=standard" },
        { "/stacks/gcc-b-key", "gcc -O0 -mbranch-protection=pac-ret+leaf+b-key" },
        { "/stacks/gcc-no-frame-pointers",
          "gcc -O2 -mbranch-protection=none -fomit-frame-pointer" },
        { "/stacks/clang", "clang -O2 -mbranch-protection=standard" },
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        g_test_add_data_func(builds[i][0], builds[i][1], test_stacks);
    g_test_add_func("/signal-frame", test_signal_frame);
    g_test_add_func("/probes/keep-registers", test_probe_keeps_registers);
    g_test_add_func("/probes/code-stays-guarded", test_patched_code_stays_guarded);
    g_test_add_func("/counting/needs-x86-64", test_counting_needs_x86);
    return g_test_run();
}
