/* --arcs: who called whom, against known answers and against callgrind. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

static json_t *run_with_arcs(const struct scratch *scratch, const char *arguments)
{
    scratch_run(scratch, "\"$TARE\" run -q -o p.tare --arcs %s >out", arguments);
    return report_read(scratch, "p.tare --view callers");
}

/* The caller is a glob, and an unknown one has no name. */
static double calls_on(const json_t *report, const char *caller, const char *callee)
{
    const json_t *rows = json_object_get(report, "callers");
    double calls = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *from = report_string(row, "caller");
        if (g_str_equal(report_string(row, "name"), callee) &&
            g_pattern_match_simple(caller, from ? from : ""))
            calls += fmax(report_number(row, "calls"), 0);
    }
    return calls;
}

#define assert_arc(report, caller, callee, calls)                                                  \
    g_assert_cmpfloat(calls_on(report, caller, callee), ==, calls)

static void check_callers(const struct scratch *scratch, const char *arguments)
{
    g_autoptr(json_t) report = run_with_arcs(scratch, arguments);
    assert_arc(report, "directly", "leaf", 22000);
    assert_arc(report, "by_pointer", "leaf", 200000);
    assert_arc(report, "by_tail_call", "leaf", 2000);
    assert_arc(report, "by_two_tail_calls", "jump_by_pointer", 2000);
    assert_arc(report, "jump_by_pointer", "leaf", 2000);
    assert_arc(report, "*", "leaf", 226000);
    assert_arc(report, "work", "recurse", 2);
    assert_arc(report, "recurse", "recurse", 14);
    assert_arc(report, "main", "work", 1);
    assert_arc(report, "*", "work", 2);
    assert_arc(report, "main", "compare", 0);
    assert_arc(report, "*", "compare", 1);
    g_assert_cmpfloat(report_sum(report, "functions", "work", "child_calls"), ==, 8002);
    g_assert_cmpfloat(report_sum(report, "functions", "leaf", "child_calls"), ==, 0);
}

static void test_every_kind_of_call(const void *command)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("callers.c", command);
    check_callers(scratch, "--runs 1 ./callers");
    check_callers(scratch, "--time '*' ./callers");
    check_callers(scratch, "./callers");

    g_autoptr(json_t) all = report_read(scratch, "p.tare");
    g_autofree char *arguments =
        g_strdup_printf("p.tare --view callers --thread %.0f",
                        report_number(json_array_get(json_object_get(all, "threads"), 0), "tid"));
    g_autoptr(json_t) one_thread = report_read(scratch, arguments);
    assert_arc(one_thread, "by_pointer", "leaf", 100000);
}

static void test_across_libraries(const void *command)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "cc=\"%s $TESTS/programs/layers.c\" && $cc -DLAYER=2 -fPIC -shared -o two.so && "
                "$cc -DLAYER=1 -fPIC -shared -o one.so && $cc ./one.so ./two.so -o layers",
                (const char *)command);
    g_autoptr(json_t) report = run_with_arcs(scratch, "./layers");
    assert_arc(report, "main", "inner", 1000);
    assert_arc(report, "main", "outer", 100);
    assert_arc(report, "outer", "inner", 100);
    assert_arc(report, "outer_by_tail_call", "inner", 10);
    assert_arc(report, "call_back", "callback", 1);
}

static void test_address_used_again(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("reloaded-callers.c", "gcc -O2");
    scratch_run(scratch, "for name in one two six; do gcc -O2 -fPIC -shared -DCALLER=$name "
                         "$TESTS/programs/reloaded-callers.c -o $name.so || exit; done");
    g_autoptr(json_t) report =
        run_with_arcs(scratch, "./reloaded-callers ./one.so ./two.so ./six.so");
    assert_arc(report, "one", "callback", 100);
    assert_arc(report, "two", "callback", 200);
    assert_arc(report, "six", "callback", 300);
}

static void test_unknown_unless_asked_for(void)
{
    g_autoptr(Scratch) scratch = program_build("callers.c", "gcc -O2 -pthread");
    g_autoptr(json_t) report = report_run(scratch, "./callers");
    g_assert_true(isnan(report_sum(report, "functions", "*", "child_calls")));
}

/* Between two of the driver's functions. Callgrind takes some loops for calls of a function to
 * itself, and .cold parts for functions. */
static const char arcs_of_callgrind[] =
    "/^ob=/ { ours = /-driver$/ } /^cob=/ { leaves = 1 } /^fn=/ { from = $2 } /^cfn=/ { to = $2 } "
    "/^calls=/ { sub(/[.]cold$/, \"\", from); "
    "if (ours && !leaves && from != to && to !~ /^0x|[.]cold$/) n[from FS to] += $2; leaves = 0 } "
    "END { for (arc in n) print arc, n[arc] }";

static void test_arcs_equal_callgrinds(void)
{
    if (skipped_without_counting() || skipped_without("valgrind"))
        return;
    g_autoptr(Scratch) scratch =
        program_build("lua-driver.c", "gcc -O2 -no-pie -I/usr/include/lua5.4 -l:liblua5.4.a -lm");
    g_autoptr(Outcome) expected =
        scratch_try(scratch,
                    "valgrind -q --tool=callgrind --callgrind-out-file=calls --compress-strings=no "
                    "--separate-recs=1 ./lua-driver 2 >out && "
                    "sed 's/=/= /' calls | awk '%s'",
                    arcs_of_callgrind);
    g_assert_cmpint(expected->status, ==, 0);
    g_autoptr(json_t) report = run_with_arcs(scratch, "./lua-driver 2");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(expected->out), "\n", -1);
    double missed = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        double calls = calls_on(report, words[0], words[1]);
        if (calls != g_ascii_strtod(words[2], NULL))
            g_test_message("callgrind has %s, and tare %.0f", *line, calls);
        missed += fabs(calls - g_ascii_strtod(words[2], NULL));
    }
    g_assert_cmpuint(g_strv_length(lines), >, 500);
    /* The script's context ends with a chain of tail calls, which no call of its own began. */
    g_assert_cmpfloat(missed, <=, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/arcs/every-kind/gcc-O2", "gcc -O2 -pthread", test_every_kind_of_call);
    g_test_add_data_func("/arcs/every-kind/gcc-O0", "gcc -O0 -no-pie -pthread",
                         test_every_kind_of_call);
    g_test_add_data_func("/arcs/every-kind/clang-O3", "clang -O3 -pthread",
                         test_every_kind_of_call);
    g_test_add_data_func("/arcs/libraries/gcc-O2", "gcc -O2", test_across_libraries);
    g_test_add_data_func("/arcs/libraries/clang-O2-now", "clang -O2 -Wl,-z,now",
                         test_across_libraries);
    g_test_add_func("/arcs/address-used-again", test_address_used_again);
    g_test_add_func("/arcs/unknown-unless-asked-for", test_unknown_unless_asked_for);
    g_test_add_func("/arcs/equal-callgrinds", test_arcs_equal_callgrinds);
    return g_test_run();
}
