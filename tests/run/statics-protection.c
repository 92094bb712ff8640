/* tare statics --profile on writes that are protected by their callers, or by OpenMP. In each test
 * program, exactly the variables whose names begin with "racy" must be suspects. */
#include "support/program.h"

#define AUDIT(file) "\"$TARE\" statics " file " --profile prog.tare "
#define MISJUDGED                                                                                  \
    "--format json | jq -c '[.statics[] | select(.suspect != (.name | startswith(\"racy\"))) | "   \
    ".name], ([.statics[] | select(.suspect)] | length)'"

static void test_callers(const void *compiler)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(
        scratch,
        "CC='%s -g'; $CC -c \"$TESTS/programs/statics/callers.c\" && $CC callers.o -o prog && "
        "\"$TARE\" run -q ./prog",
        (const char *)compiler);
    assert_prints(scratch, AUDIT("prog") MISJUDGED, "[]\n2\n");
    assert_prints(scratch, AUDIT("callers.o") MISJUDGED, "[]\n2\n");
    assert_prints(scratch, AUDIT("prog") "--filter 'racy_in*' | grep -o 'unprotected.*\\|run by.*'",
                  "unprotected writes by 2 threads\nrun by 3 threads\n");
    assert_prints(scratch, AUDIT("prog") "--filter '*never_ran' | grep -c 'under a lock; run by 3'",
                  "2\n");
    /* Without a profile, any caller may run. */
    assert_prints(scratch,
                  "\"$TARE\" statics prog --format json | jq '[.statics[].sites[].locks] | any'",
                  "false\n");
}

static void test_openmp(const void *compiler)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) probe =
        scratch_try(scratch, "echo '#include <omp.h>' | %s -fopenmp -E -", (const char *)compiler);
    if (probe->status != 0) {
        g_test_skip("this compiler has no OpenMP runtime installed");
        return;
    }
    scratch_run(scratch,
                "%s -g -fopenmp \"$TESTS/programs/statics/openmp.c\" -o prog -latomic && "
                "OMP_WAIT_POLICY=passive \"$TARE\" run -q ./prog",
                (const char *)compiler);
    assert_prints(scratch, AUDIT("prog") MISJUDGED, "[]\n13\n");
    assert_prints(scratch,
                  "\"$TARE\" statics prog --filter in_callee --filter in_master | grep -c 'in one "
                  "thread of an OpenMP team'",
                  "2\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/statics/callers/gcc-O2", "gcc -O2", test_callers);
    g_test_add_data_func("/statics/callers/clang-O0", "clang -O0", test_callers);
    g_test_add_data_func("/statics/openmp/gcc-O0", "gcc -O0", test_openmp);
    g_test_add_data_func("/statics/openmp/gcc-O1-no-pie", "gcc -O1 -fno-pie -no-pie", test_openmp);
    g_test_add_data_func("/statics/openmp/gcc-O2", "gcc -O2", test_openmp);
    g_test_add_data_func("/statics/openmp/gcc-O3", "gcc -O3", test_openmp);
    g_test_add_data_func("/statics/openmp/clang-O0", "clang -O0", test_openmp);
    g_test_add_data_func("/statics/openmp/clang-O2", "clang -O2", test_openmp);
    return g_test_run();
}
