/* --probe on other makers' probes, whose sites must be patched. */
#include "support/program.h"
#include "support/report.h"

#include <string.h>

static void test_sys_sdt(const void *command)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "%s \"$TESTS/programs/zones/foreign.c\" -o prog", (const char *)command);
    g_autoptr(json_t) report = report_run(scratch, "--probe 'other:*' ./prog");
    assert_prints(scratch, "cat out", "sum 249750.0\nguarded 1000\n");
    assert_prints(scratch,
                  "\"$TARE\" report --view arguments --format json p.tare | jq -c "
                  "'[.probes[].hits], [.arguments[] | select(.argument < 5) | .mean]'",
                  "[1000,1000,1000,1000,1000]\n[499.5,499.5,-1.5,-7,25,42,-499.5]\n");
    if (TARE_COUNTING) {
        const json_t *refusal =
            report_row(json_object_get(report, "health"), "not_counted", "tiny");
        g_assert_nonnull(strstr(report_string(refusal, "reason"), "probe"));
    }

    g_autoptr(json_t) one = report_run(scratch, "--no-counts --probe other:second ./prog");
    assert_prints(scratch, "cat out", "sum 249750.0\nguarded 0\n");
    g_assert_cmpfloat(report_sum(one, "probes", "*", "hits"), ==, 1000);
}

static void test_libstdcxx(const void *flags)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "g++ -O2 \"$TESTS/awkward/cases/exceptions.cpp\" -o prog");
    g_autoptr(Outcome) listed =
        scratch_try(scratch, "\"$TARE\" probes \"$(g++ -print-file-name=libstdc++.so.6)\"");
    g_assert_cmpint(listed->status, ==, 0);
    if (!strstr(listed->out, "libstdcxx:throw")) {
        g_test_skip("this libstdc++ was built without probes");
        return;
    }
    g_autofree char *arguments = g_strconcat(flags, " --probe 'libstdcxx:*' ./prog", NULL);
    g_autoptr(json_t) report = report_run(scratch, arguments);
    g_assert_cmpfloat(report_sum(report, "probes", "libstdcxx:throw", "hits"), ==, 2000);
    g_assert_cmpfloat(report_sum(report, "probes", "libstdcxx:rethrow", "hits"), ==, 1000);
    g_assert_cmpfloat(report_sum(report, "probes", "libstdcxx:catch", "hits"), ==, 3000);
}

static void test_mistakes(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch, "\"$TARE\" run --probe 'no:such' true 2>&1 | grep -c 'matches no'",
                  "1\n");
    assert_prints(scratch,
                  "echo text >file; \"$TARE\" probes ./file 2>err; echo $?; grep -c file err",
                  "2\n1\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/probes/sys-sdt/gcc-O2", "gcc -O2", test_sys_sdt);
    g_test_add_data_func("/probes/sys-sdt/gcc-O0-no-pie", "gcc -O0 -fno-pie -no-pie", test_sys_sdt);
    g_test_add_data_func("/probes/sys-sdt/clang-O2", "clang -O2", test_sys_sdt);
    g_test_add_data_func("/probes/libstdcxx/plain", "", test_libstdcxx);
    g_test_add_data_func("/probes/libstdcxx/counted", "--count-in 'libstdc++*'", test_libstdcxx);
    g_test_add_func("/probes/mistakes", test_mistakes);
    return g_test_run();
}
