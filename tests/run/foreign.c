/* Other tools' files, as those tools write them and as people bring them. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>
#include <string.h>

#define FIXTURES "\"$TESTS/fixtures/foreign\""
#define ROWS "jq -c '[.functions[] | [.name, .calls, .self, .total]]'"

static void assert_rows(const char *arguments, const char *expected)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *line = g_strdup_printf(
        "\"$TARE\" report --format json --top 3 " FIXTURES "/%s | " ROWS, arguments);
    assert_prints(scratch, line, expected);
}

static void test_known_figures(void)
{
    const char *gprof = "[[\"spend\",1000,0.07,0.07],[\"even\",500,0,null],[\"odd\",500,0,null]]\n";
    assert_rows("gnu.gprof", gprof);
    assert_rows("bsd.gprof", gprof);
    assert_rows("main.callgrind",
                "[[\"spend\",1000,700011000,700011000],[\"even\",250,3500,700024000],"
                "[\"odd\",250,3500,525017750]]\n");
    assert_rows("stacks.perf --filter odd", "[[\"odd\",null,0,0.1]]\n");
    assert_rows("lines.perf", "[[\"spend\",null,0.12,0.12]]\n");
    assert_rows("layout.tau",
                "[[\"spend\",1000,0.07,0.07],[\"main [{cycle.c} {24,1}-{30,1}]\",1,0.001,0.071],"
                "[\"say \\\"hi\\\"\",2,0,0]]\n");
    assert_rows("layout.tau-table",
                "[[\"spend\",1000,61.25,61.25],[\"main\",2,1.25025,62.50025]]\n");
    assert_rows("layout.tau-table --rank 1", "[[\"main\",1,0.00025,0.00025]]\n");
}

static void test_tau_in_detail(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "mkdir MULTI__A MULTI__TIME && for n in 0 1; do cp " FIXTURES "/layout.tau "
                "MULTI__TIME/profile.$n.0.0; sed s/_TIME/_A/ MULTI__TIME/profile.0.0.0 "
                ">MULTI__A/profile.$n.0.0; done");
    g_autoptr(json_t) report = report_read(scratch, ". --view callers");
    g_assert_cmpstr(report_string(report, "unit"), ==, "s");
    g_assert_cmpfloat(report_sum(report, "functions", "spend", "calls"), ==, 2000);
    g_assert_cmpfloat(report_sum(report, "callers", "spend", "total"), ==, 0.14);
    g_assert_cmpfloat(report_sum(report, "functions", "main*", "line"), ==, 24);
    g_assert_cmpfloat(report_sum(report, "values", "depth", "stddev"), ==, 1);
    g_autoptr(json_t) counted = report_read(scratch, ". --metric A --mean");
    g_assert_cmpfloat(report_sum(counted, "functions", "spend", "self"), ==, 70000);
    g_autoptr(json_t) sampled = report_read(scratch, ". --metric sampled --view lines");
    g_assert_cmpfloat_with_epsilon(report_sum(sampled, "functions", "*", "self"), 0.14, 1e-12);
    g_assert_cmpfloat(report_sum(sampled, "functions", "spend", "samples"), ==, 14);
    g_assert_cmpfloat(report_sum(sampled, "lines", "spend", "line"), ==, 6);
    assert_prints(scratch,
                  "cp MULTI__A/profile.0.0.0 MULTI__A/profile.3.0.0 && for folder in MULTI__*; do "
                  "\"$TARE\" report $folder | grep -c 'nothing from rank 2'; done; true",
                  "1\n0\n");
    g_autoptr(json_t) one = report_read(scratch, "MULTI__TIME/profile.1.0.0");
    const json_t *spread = json_object_get(report_row(one, "functions", "spend"), "per_call");
    g_assert_cmpfloat_with_epsilon(report_number(spread, "self_stddev"), 10e-6, 1e-12);
}

static void test_threads(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "sed '1,2s/22669/7/' " FIXTURES "/lines.perf >in && for n in 0 1; do cp " FIXTURES
                "/layout.tau profile.$n.0.0; done");
    assert_prints(
        scratch,
        "\"$TARE\" report in --format json | jq -c '[.threads[] | [.tid, .samples, .wall]]'",
        "[[7,2,null],[22669,4,null]]\n");
    scratch_run(scratch, "\"$TARE\" report in --view threads >out && grep -q '120 ms of cpu-clock' "
                         "out && grep -q '80.00 ms  *66.7%%' out && \"$TARE\" report in --view "
                         "processes | grep -q 'CPU time is unknown'");
    g_autoptr(json_t) both = report_read(scratch, "profile.0.0.0 profile.1.0.0");
    g_assert_cmpfloat(report_sum(both, "functions", "spend", "calls"), ==, 2000);
    scratch_run(scratch, "\"$TARE\" report profile.0.0.0 in 2>&1 | grep -q 'cannot be added'");
}

static void test_saved_differently(const void *file)
{
    static const char *const changes[] = {
        "gzip",
        "sed 's/$/\\r/'",
        "tr '\\n' '\\r'",
        "{ printf '\\357\\273\\277'; cat; }",
        "iconv -t utf-16",
        "{ echo 'My results'; echo 'me@box:~$ tool ./cycle'; cat; echo 'me@box:~$'; }",
        "sed 's/[ \\t][ \\t]*/ /g; s/^ //'",
        "sed G",
        "sed 's/^/\\t/'",
        "sed 's/ /\\xc2\\xa0/g'",
        "head -c -1",
    };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "cp " FIXTURES "/%s clean && \"$TARE\" report --format json clean | " ROWS
                " >expected && grep -q spend expected",
                (const char *)file);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        scratch_run(scratch,
                    "cat clean | %s | \"$TARE\" report --format json - | " ROWS " | cmp - expected",
                    changes[i]);
    if (g_str_has_suffix(file, "dump"))
        scratch_run(scratch,
                    "echo $(tr -d '[]' <clean) | \"$TARE\" report - | grep -q '1,000 .* spend'");
}

static void test_damage(void)
{
    static const char *const cases[][2] = {
        { "head -c 200 gnu.gprof", "line 6, read as gprof: this row is cut short" },
        { "head -n -9 gnu.gprof", "read as gprof: it ends inside an entry" },
        { "head -n 60 main.callgrind", "line 60, read as callgrind" },
        { "sed 's/^13 1000/13 99000000/' main.callgrind", "costs add up to" },
        { "head -c 130 stacks.perf", "line 3, read as perf script" },
        { "head -n 5 layout.tau", "line 5, read as TAU: it ends before its last row" },
        { "head -c 425 layout.tau-table", "line 8, read as TAU's pprof" },
        { "head -n 19 cycle.tau-dump", "lack their incl record" },
        { "head -c 500 cycle.pprof", "read as a pprof file" },
        { "{ cat cycle.folded; echo 'main;ev'; }",
          "read as folded stacks: a stack lacks its count" },
        { "gzip <stacks.perf | head -c 200", "gzip data is cut short" },
        { "{ cat cycle.folded; head -c 20000000 /dev/zero | tr '\\0' a; }", "longer than 16 MB" },
        { "{ yes 'a;' | head -n 200000 | tr -d '\\n'; echo b 1; }", "deeper than 100000" },
        { "printf 'a;b 1 2\\na;c 3 4\\n'", "compares two profiles" },
        { "echo", "is empty" },
        { "echo Dear diary", "is not a profile" },
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) read = scratch_try(
            scratch, "cd " FIXTURES " && %s 2>/dev/null | \"$TARE\" report -", cases[i][0]);
        if (read->status != 2 || !strstr(read->err, cases[i][1]))
            g_error("%s gave %d: %s", cases[i][0], read->status, read->err);
    }
    assert_prints(scratch,
                  "head -n 5 " FIXTURES "/gnu.gprof | \"$TARE\" report - | grep -c 'is empty'",
                  "1\n");
    assert_prints(scratch,
                  "sed 's/^100.17/ 60.00/' " FIXTURES
                  "/gnu.gprof | \"$TARE\" report - | grep -c 'only 60%'",
                  "1\n");
}

static void test_lab_report(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "for n in 1 2; do printf '== Try %%d ==\\n' $n; sed \"s/0.07/0.0$n/g\" " FIXTURES
                "/gnu.gprof; printf 'real\\t0m%%d.500s\\nuser\\t0m0.250s\\nsys\\t0m0.000s\\n' $n; "
                "done >lab");
    g_autoptr(Outcome) listed = scratch_try(scratch, "\"$TARE\" report lab");
    g_assert_cmpint(listed->status, ==, 2);
    g_assert_nonnull(strstr(listed->err, "2: Try 2"));
    g_autoptr(json_t) second = report_read(scratch, "lab --part 2");
    g_assert_cmpfloat(report_sum(second, "functions", "spend", "self"), ==, 0.02);
    g_assert_cmpfloat(report_number(json_object_get(second, "run"), "wall"), ==, 2.5);
    scratch_run(scratch, "echo 'real 9.00' >>lab; \"$TARE\" report lab --part 3; [ $? = 2 ]");
    g_autoptr(json_t) unclear = report_read(scratch, "lab --part 2");
    g_assert_true(isnan(report_number(json_object_get(unclear, "run"), "wall")));
}

/* Under gprof, a function without a symbol gives its time to the one before it. */
static void test_gmon(void)
{
    g_autoptr(Scratch) scratch = program_build("cycle.c", "gcc -O0 -pg");
    scratch_run(scratch, "./cycle && strip -N spend cycle -o nameless");
    g_autoptr(json_t) report = report_read(scratch, "gmon.out --binary cycle --view callers");
    g_assert_cmpfloat(report_sum(report, "functions", "spend", "calls"), ==, 1000);
    assert_prints(scratch,
                  "\"$TARE\" report gmon.out --binary cycle --view callers --format json | jq -c "
                  "'[.callers[] | select(.name == \"even\") | [.caller, .calls]] | sort'",
                  "[[\"main\",250],[\"odd\",250]]\n");
    g_autoptr(json_t) nameless = report_read(scratch, "gmon.out --binary nameless");
    g_assert_cmpfloat(report_sum(nameless, "functions", "nameless+0x*", "self"), ==,
                      report_sum(report, "functions", "spend", "self"));
    assert_prints(scratch,
                  "for binary in '' --binary=/bin/sh; do \"$TARE\" report gmon.out $binary 2>&1 | "
                  "grep -c -e 'with --binary' -e 'was not written by'; done",
                  "1\n1\n");
    assert_prints(
        scratch,
        "head -c 20 gmon.out | \"$TARE\" report - --binary cycle 2>&1 | grep -c 'cut short'",
        "1\n");
}

static void test_consumer(const void *line)
{
    g_autofree char *command = g_strndup(line, strcspn(line, " "));
    if (skipped_without(command))
        return;
    g_autoptr(Scratch) scratch = program_build("cycle.c", "gcc -O0 -g");
    scratch_run(scratch,
                "\"$TARE\" run -q %s ./cycle && for format in pprof callgrind gprof; do "
                "gzip <cycle.tare | \"$TARE\" export - --to $format -o e.$format || exit; done",
                TARE_COUNTING ? "--arcs" : "");
    scratch_run(scratch, "HOME=$PWD %s", (const char *)line);
}

/* gprof2dot divides a function's time among its callers by the calls on the arcs. */
static void test_gprof_export_of_unknown_calls(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "printf '%%s\\n' 'events: cpu_ns' fn=light cfn=leaf 'calls=0 1' '1 100000' "
                "fn=heavy cfn=leaf 'calls=0 1' '1 4900000' fn=leaf '1 5000000' >in && "
                "\"$TARE\" export in --to gprof -o out");
    assert_prints(scratch, "awk '/0 +leaf/ && /\\// { print $3 }' out | sort -n",
                  "100/0\n4900/0\n");
    assert_prints(scratch,
                  "\"$TARE\" report out --view callers --format json | jq -c '[.callers[].calls]'",
                  "[null,null]\n");
    if (!skipped_without("gprof2dot"))
        assert_prints(scratch, "gprof2dot out | grep -o 'light[^%]*%'", "light\\n2.00%\n");
}

/* ESC, the one-character CSI of C1, and the override that reverses text. */
static void test_names_never_control_a_terminal(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(
        scratch,
        "x=$(printf 'x\\033[2J\\302\\233\\342\\200\\256') && printf '%%s\\n' \"cmd: $x\" "
        "'version: 1' \"events: ${x}_ns $x$x\" \"ob=$x\" \"fl=$x\" \"fn=$x\" '1 5000 1' "
        "\"cfn=f$x\" 'calls=1 1' '1 0 0' >\"$x\" && {\n"
        "for format in text csv json; do for view in flat callers graph lines threads; do "
        "\"$TARE\" report \"$x\" --view $view --format $format || exit; done; done\n"
        "for format in folded gprof callgrind tau-dump; do "
        "\"$TARE\" export \"$x\" --to $format -o - || exit; done\n"
        "for format in text markdown json; do "
        "\"$TARE\" compare \"$x\" \"$x\" --top 0 --format $format || exit; done\n"
        "\"$TARE\" show 'x*' \"$x\" && \"$TARE\" export \"$x\" --to tau -o tau && cat tau/* && "
        "! \"$TARE\" report \"$x\" --metric \"no$x\"\n} >out 2>&1");
    assert_prints(scratch, "grep -q 'x1b' out && LC_ALL=C tr -cd '\\033\\233\\256' <out | wc -c",
                  "0\n");
}

static void test_formulas_stay_text(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(
        scratch,
        "printf '%s\\n' 'events: Ir' 'fn=a;=1+1' '1 2' 'fn=＝2' '1 1' | \"$TARE\" report - "
        "--format csv | grep -o '\".*\"'",
        "\"a;'=1+1\"\n\"'＝2\"\n");
}

static void test_export_loses_nothing(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "cp " FIXTURES "/gnu.gprof in && \"$TARE\" export in --to tau -o tau/");
    assert_prints(scratch,
                  "\"$TARE\" export in --to tau -o tau; \"$TARE\" export in --to folded -o ./in; "
                  "cmp in " FIXTURES "/gnu.gprof && find . -type f | sort",
                  "./in\n./tau/profile.0.0.0\n");
}

static void test_export_tells_of_totals(void)
{
    static const char *const cases[][2] = {
        { "gnu.gprof --to pprof", "totals and arcs are lost" },
        { "layout.tau --to folded", "totals and arcs are lost" },
        { "layout.tau-table --to callgrind", "only the callees that it has arcs to" },
        { "gnu.gprof --to tau-dump", "total is unknown, the self" },
        { "stacks.perf --to pprof", "and the timeline.$" },
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        scratch_run(scratch, "\"$TARE\" export -o out " FIXTURES "/%s 2>&1 | grep -q '%s'",
                    cases[i][0], cases[i][1]);
}

int main(int argc, char **argv)
{
    static const char *const texts[] = { "gnu.gprof",       "bsd.gprof",      "main.callgrind",
                                         "stacks.perf",     "lines.perf",     "fields.perf",
                                         "cycle.folded",    "cycle.tau-dump", "layout.tau",
                                         "layout.tau-table" };
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/foreign/known-figures", test_known_figures);
    g_test_add_func("/foreign/tau", test_tau_in_detail);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *path = g_strconcat("/foreign/saved-differently/", texts[i], NULL);
        g_test_add_data_func(path, texts[i], test_saved_differently);
    }
    g_test_add_func("/foreign/threads", test_threads);
    g_test_add_func("/foreign/damage", test_damage);
    g_test_add_func("/foreign/lab-report", test_lab_report);
    g_test_add_func("/foreign/gmon", test_gmon);
    g_test_add_data_func("/foreign/consumers/pprof",
                         "go tool pprof -top e.pprof | grep -A1 ' flat%' | grep -q spend",
                         test_consumer);
    g_test_add_data_func(
        "/foreign/consumers/callgrind",
        "callgrind_annotate e.callgrind 2>err | grep -q 'cycle.c:spend' && ! grep -i warn err",
        test_consumer);
    g_test_add_data_func(
        "/foreign/consumers/gprof2dot",
        "gprof2dot e.gprof | grep -q spend && gprof2dot -f callgrind e.callgrind | grep -q spend",
        test_consumer);
    g_test_add_func("/foreign/gprof-export-of-unknown-calls", test_gprof_export_of_unknown_calls);
    g_test_add_func("/foreign/names-never-control-a-terminal", test_names_never_control_a_terminal);
    g_test_add_func("/foreign/formulas-stay-text", test_formulas_stay_text);
    g_test_add_func("/foreign/export-loses-nothing", test_export_loses_nothing);
    g_test_add_func("/foreign/export-tells-of-totals", test_export_tells_of_totals);
    return g_test_run();
}
