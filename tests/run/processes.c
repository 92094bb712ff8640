/* Each process appears under its own name. */
#include "support/program.h"
#include "support/report.h"

#include <string.h>

static struct scratch *build_two_programs(void)
{
    struct scratch *scratch = program_build("shapes.cpp", "g++ -O2");
    scratch_run(scratch, "cp shapes first && cp shapes second");
    return scratch;
}

static void check_both_ran(const json_t *report, const char *parent)
{
    const json_t *first = report_row(report, "threads", "first");
    const json_t *second = report_row(report, "threads", "second");
    g_assert_cmpfloat(report_number(first, "pid"), !=, report_number(second, "pid"));
    g_assert_cmpfloat_with_epsilon(report_sum(report, "threads", "first", "cpu"), 0.3, 0.06);
    g_assert_cmpfloat_with_epsilon(report_sum(report, "threads", "second", "cpu"), 0.3, 0.06);
    g_assert_cmpfloat(report_sum(report, "threads", parent, "blocked"), >, 0.25);
    report_assert_calls(report, "shapes::compare(*", 6);
}

static void test_script(void)
{
    g_autoptr(Scratch) scratch = build_two_programs();
    scratch_run(scratch,
                "printf '#!/bin/sh\\n./first | env -i ./second\\ntrue\\n' >job && chmod +x job");
    g_autoptr(json_t) report = report_run(scratch, "./job");
    check_both_ran(report, "job");
}

static void test_parallel_make(void)
{
    g_autoptr(Scratch) scratch = build_two_programs();
    scratch_run(scratch, "printf 'all: a b\\na: ; ./first\\nb: ; cd . && ./second\\n' >Makefile");
    g_autoptr(json_t) report = report_run(scratch, "env -u MAKEFLAGS make -j2");
    check_both_ran(report, "make");
}

/* These children end too soon for the recorder to read /proc, so they report their own totals. */
static void test_short_children(void)
{
    enum { ROUNDS = 50 };
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *script = g_strdup_printf(
        "sh -c 'for i in $(seq %d); do /bin/true; (exec /bin/false); done; true'", ROUNDS);
    json_decref(report_run(scratch, script));
    g_autoptr(json_t) report = report_read(scratch, "p.tare --view processes --top 0");
    const json_t *rows = json_object_get(report, "processes");
    int counts[2] = { 0 };
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool is_false = g_str_equal(report_string(row, "name"), "false");
        if (!is_false && !g_str_equal(report_string(row, "name"), "true"))
            continue;
        counts[is_false]++;
        g_assert_cmpfloat(report_number(row, "exit_status"), ==, is_false);
        g_assert_cmpfloat(report_number(row, "cpu"), >, 0);
    }
    g_assert_cmpint(counts[0], ==, ROUNDS);
    g_assert_cmpint(counts[1], ==, ROUNDS);
    const json_t *notes = json_object_get(json_object_get(report, "health"), "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        g_assert_cmpstr(report_string(json_array_get(notes, i), "topic"), !=, "unfollowed");
}

static void test_descendants_left_running(void)
{
    g_autoptr(Scratch) scratch = program_build("server.c", "gcc -O2 -pthread");
    g_autoptr(Outcome) outcome = scratch_try(
        scratch, "mv server straggler && echo './straggler >/dev/null 2>&1 & "
                 "until grep -q straggler /proc/$!/comm; do sleep 0.1; done; sleep 0.3' >job && "
                 "\"$TARE\" run sh job && ! [ -e stopped ]");
    scratch_run(scratch, "touch stop && " AWAIT_FILE("stopped"));
    g_assert_cmpint(outcome->status, ==, 0);
    if (!g_regex_match_simple("running.*straggler|straggler.*running", outcome->err, 0, 0))
        g_error("the straggler is not named in:\n%s", outcome->err);
}

static void test_tare_under_tare(void)
{
    g_autoptr(Scratch) scratch = program_build("shapes.cpp", "g++ -O2");
    g_autoptr(json_t) outer = report_run(scratch, "\"$TARE\" run -q -o inner.tare ./shapes");
    g_autoptr(json_t) inner = report_read(scratch, "inner.tare");
    g_assert_cmpfloat(report_sum(outer, "threads", "tare", "cpu"), >, 0);
    report_assert_calls(inner, "shapes::compare(*", 3);
}

static void test_children_of_a_stopped_program(void)
{
    g_autoptr(Scratch) scratch = build_two_programs();
    g_autoptr(json_t) report =
        report_run(scratch, "sh -c '(sleep 0.2; ./first; kill -CONT $$) & kill -STOP $$; wait'");
    report_assert_calls(report, "shapes::compare(*", 3);
}

static void test_child_that_nobody_waits_for(void)
{
    g_autoptr(Scratch) scratch = build_two_programs();
    assert_prints(scratch,
                  "\"$TARE\" run sh -c '(./first &) | cat' 2>&1 | grep -c 'nobody waited for'; "
                  "\"$TARE\" run sh -c './first | cat' 2>&1 | grep -c 'nobody waited for' || true",
                  "1\n0\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/processes/script", test_script);
    g_test_add_func("/processes/parallel-make", test_parallel_make);
    g_test_add_func("/processes/short-children", test_short_children);
    g_test_add_func("/processes/descendants-left-running", test_descendants_left_running);
    g_test_add_func("/processes/tare-under-tare", test_tare_under_tare);
    g_test_add_func("/processes/children-of-stopped", test_children_of_a_stopped_program);
    g_test_add_func("/processes/not-waited-for", test_child_that_nobody_waits_for);
    return g_test_run();
}
