/* Code gets its own name, from wherever that is kept, and never a neighbour's. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

static void test_demangled(void)
{
    g_autoptr(Scratch) scratch = program_build("shapes.cpp", "g++ -O2 -g");
    g_autoptr(json_t) report = report_run(scratch, "./shapes");
    report_assert_calls(report, "shapes::Circle<int>::area(int)", 3);
    report_assert_calls(report, "shapes::Circle<double>::area(double)", 3);
    report_assert_calls(report, "shapes::compare(void const*, void const*)", 3);
    /* Through libc's frames, which keep no frame pointer. */
    g_assert_cmpfloat(report_sum(report, "functions", "main", "total"), >, 0.27);
}

static void test_separate_debug_file(void)
{
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2 -g");
    scratch_run(scratch, "objcopy --only-keep-debug split split.debug && strip split && "
                         "objcopy --add-gnu-debuglink=split.debug split");
    g_autoptr(json_t) report = report_run(scratch, "./split");
    const json_t *heavy = report_row(report, "functions", "heavy");
    g_assert_cmpfloat(report_number(heavy, "self"), >, 0.5);
    g_assert_true(g_str_has_suffix(report_string(heavy, "file"), "split.c"));
    report_assert_calls(report, "heavy", 1);
}

static void test_stripped(void)
{
    /* The functions on both sides of heavy() keep their names. */
    g_autoptr(Scratch) scratch = program_build("split.c", "gcc -O2");
    g_autoptr(Outcome) name =
        scratch_try(scratch, "printf 'split+0x%%x' 0x$(nm split | sed -n 's/ . heavy$//p')");
    scratch_run(scratch, "strip --strip-symbol=heavy split");
    g_autoptr(json_t) partly = report_run(scratch, "./split");
    g_assert_cmpfloat(report_sum(partly, "functions", name->out, "self"), >, 0.5);

    scratch_run(scratch, "strip split");
    g_autoptr(json_t) wholly = report_run(scratch, "./split");
    g_assert_cmpfloat(report_sum(wholly, "functions", "split+0x*", "self"), >, 0.9);
    report_assert_calls(wholly, name->out, 1);
}

static void test_jit(void)
{
    g_autoptr(Scratch) scratch = program_build("jit.c", "gcc -O0 -g -mno-omit-leaf-frame-pointer");
    g_autoptr(json_t) report = report_run(scratch, "./jit");
    scratch_run(scratch, "rm \"$(cat out)\"");
    const json_t *generated = report_row(report, "functions", "JS:*count down app.js:3");
    g_assert_cmpfloat(report_number(generated, "self"), >, 0.3);
    g_assert_true(isnan(report_number(generated, "calls")));
    g_assert_cmpfloat(report_sum(report, "functions", "run_generated", "total"), >, 0.3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/demangled", test_demangled);
    g_test_add_func("/names/separate-debug-file", test_separate_debug_file);
    g_test_add_func("/names/stripped", test_stripped);
    g_test_add_func("/names/jit", test_jit);
    return g_test_run();
}
