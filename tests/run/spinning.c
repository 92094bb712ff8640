/* Loops that only wait are spinning, and loops that work are not, however they were compiled. */
#include "support/program.h"
#include "support/report.h"

static void test_only_waiting_is_spinning(const void *compiler)
{
    static const char *const spins[] = { "spin_on_flag", "spin_with_calls", "spin_with_backoff",
                                         "spin_on_lock", "spin_yielding" };
    g_autoptr(Scratch) scratch = program_build("spins.c", compiler);
    g_autoptr(json_t) cpu = report_run(scratch, "./spins");
    g_autoptr(json_t) spinning = report_read(scratch, "--metric spinning");
    for (size_t i = 0; i < G_N_ELEMENTS(spins); i++) {
        double cpu_s = report_sum(cpu, "functions", spins[i], "total");
        double spinning_s = report_sum(spinning, "functions", spins[i], "total");
        g_test_message("%s: %g of %g s", spins[i], spinning_s, cpu_s);
        g_assert_cmpfloat(spinning_s, >, 0.6 * cpu_s);
        g_assert_cmpfloat(spinning_s, <=, cpu_s + 1e-6);
    }
    g_assert_cmpfloat(report_sum(cpu, "functions", "work_*", "total"), >, 0.1);
    g_assert_false(report_sum(spinning, "functions", "work_*", "total") > 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/gcc-O2", "gcc -O2 -g -pthread", test_only_waiting_is_spinning);
    g_test_add_data_func("/gcc-O0", "gcc -O0 -g -pthread", test_only_waiting_is_spinning);
    g_test_add_data_func("/clang-O2", "clang -O2 -g -pthread", test_only_waiting_is_spinning);
    return g_test_run();
}
