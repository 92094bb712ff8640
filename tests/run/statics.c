/* tare statics: suspects, baselines, outputs and mistakes. */
#include "support/program.h"

#include <string.h>

#define STATICS "\"$TARE\" statics "
#define RACE "\"$TESTS/programs/statics/race.c\""
#define SUSPECTS                                                                                   \
    "--format json | jq -c '[.statics[], .hidden_state[] | select(.suspect) | [.name, .threads]]'"

static void test_suspects(const void *command)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "%s -c " RACE " && %s race.o -o race && \"$TARE\" run -q ./race",
                (const char *)command, (const char *)command);
    const char *suspects = "[[\"folder\",4],[\"racy\",4],[\"by_pair\",2],[\"strtok\",4]]\n";
    assert_prints(scratch, STATICS "race --profile race.tare " SUSPECTS, suspects);
    assert_prints(scratch, STATICS "race.o --profile race.tare " SUSPECTS, suspects);
    assert_prints(scratch,
                  STATICS
                  "race --profile race.tare --format json | jq -cS '.statics | map({key: .name, "
                  "value: .threads}) | from_entries | [.locked, .atomic_sum, .own, .by_main, "
                  ".by_nobody, .by_first, .by_processes]'",
                  "[5,4,4,1,0,1,1]\n");
    assert_prints(
        scratch, STATICS "race --profile race.tare | head -2 | sed 's|^/.*/||'",
        "race.c:10: suspect: folder (char[64], 64 bytes); unprotected writes by 4 threads\n"
        "race.c:17:   written by set_folder, through strncpy, with no lock; run by 4 threads\n");
    assert_prints(scratch,
                  STATICS
                  "race --format json | jq -c '[.statics[] | [.threads, .suspect]] | unique'",
                  "[[null,false]]\n");
}

static void test_weak_profiles(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "gcc -g -O1 " RACE " -o race && \"$TARE\" run -q --no-counts ./race");
    assert_prints(scratch,
                  STATICS
                  "race --profile race.tare --format json | jq -c '(.statics[] | select(.name == "
                  "\"by_nobody\") | .threads), (.notes[0] | test(\"no call counts\"))'",
                  "null\ntrue\n");
    /* The profiled build has inlined what the audited one calls. */
    assert_prints(scratch,
                  "sed 's/noinline/always_inline/' " RACE
                  " >inlined.c && gcc -w -O2 inlined.c -o race && "
                  "\"$TARE\" run -q ./race && gcc -g " RACE " -o race && " STATICS
                  "race --profile race.tare >out; grep -o -e 'did not run' -e 'another build' "
                  "-e 'may have been missed' -e 'by at least 4 threads' out | LC_ALL=C sort -u",
                  "another build\nby at least 4 threads\nmay have been missed\n");
    assert_prints(
        scratch,
        "echo 'int n; void f(void) { n++; }' >a.c && gcc -fpic -c a.c && gcc -shared a.o -o "
        "a.so && " STATICS "a.o --profile race.tare | grep -c 'names none of the writers'; " STATICS
        "race a.so --profile race.tare | grep -c '^a.so is not among'",
        "1\n1\n");
    assert_prints(scratch, "mv race other; " STATICS "other --profile race.tare 2>&1; echo $?",
                  "tare: other is not among the modules of that profile\n2\n");
}

static void test_stripped_twin(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "gcc -g -O1 -Wl,--build-id " RACE " -o race && strip race -o bare && "
                         "\"$TARE\" run -q ./race && \"$TARE\" run -q ./bare");
    assert_prints(scratch, STATICS "race --profile bare.tare " SUSPECTS,
                  "[[\"folder\",4],[\"racy\",4],[\"by_pair\",2],[\"strtok\",4]]\n");
    assert_prints(scratch, STATICS "bare --profile race.tare " SUSPECTS, "[[\"strtok\",4]]\n");
    assert_prints(scratch,
                  "ln -s race link; " STATICS "race link ./race >thrice; " STATICS
                  "race | diff - thrice",
                  "");
}

static void test_other_modules(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(
        scratch,
        "echo 'int level; int unused;' >lib.c && echo '#include <stdio.h>\n extern int level, "
        "unused; int main(void) { level = 2; return fputc(unused, stderr); }' >main.c && "
        "gcc -g -fpic -shared lib.c -o lib.so && gcc -c lib.c main.c && "
        "gcc -fno-pie -no-pie main.c ./lib.so -o copied && gcc -fpic -shared main.c -o got");
    const char *const files[] = { "copied", "got", "main.o" };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *line = g_strdup_printf(
            STATICS
            "%s --no-libraries --format json | jq -c '.statics[] | [.name, .writers, .remark]'",
            files[i]);
        assert_prints(scratch, line, "[\"level\",[\"main\"],\"defined elsewhere\"]\n");
    }
    assert_prints(scratch,
                  STATICS
                  "main.o lib.o --format json | jq -c '.statics[] | [.name, .writers, .origin]'",
                  "[\"level\",[\"main\"],\"lib.o\"]\n[\"unused\",[],\"lib.o\"]\n");
    assert_prints(scratch,
                  STATICS
                  "copied --all --no-libraries | grep -c -E ': (stderr|completed|_IO_stdin_used) '",
                  "3\n");
    assert_prints(scratch, "strip lib.so; " STATICS "lib.so | grep -c -E 'mutable: |is stripped'",
                  "3\n");
}

static void test_imported_thread_locals(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "echo 'extern __thread int own; void f(void) { own++; }' >a.c && "
                         "gcc -fpic -ftls-model=initial-exec -c a.c && gcc -shared a.o -o a.so");
    assert_prints(scratch,
                  "for f in a.o a.so; do " STATICS
                  "$f --format json | jq -c '.statics[] | [.class, .writers]'; done",
                  "[\"thread-local\",[\"f\"]]\n[\"thread-local\",[\"f\"]]\n");
}

#define REBUILD(source) "printf '" source "' >a.c && gcc -g -c a.c && "
#define GATE STATICS "a.o --fail-on-new base >out; echo $?; "

static void test_baseline(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  REBUILD("int a; _Atomic int b; int c, d; const int k = 1;") STATICS
                  "a.o --write-baseline base >out && grep -v '^#' base",
                  "a.c: a [mutable]\na.c: b [atomic]\na.c: c [mutable]\na.c: d [mutable]\n");
    scratch_run(
        scratch,
        "printf '# Ours\\n  a.c:  b [atomic] # A count #1\\n\\na.c: a [mutable]\\t# One thread\\n"
        "a.c: c [mutable] # Old\\na.c: d [mutable]' >base");
    assert_prints(scratch,
                  REBUILD("\\n\\nint d, c; _Atomic int b;\\nint a; const int j = 1;") GATE STATICS
                  "a.o --baseline base --format json | jq -c '[.statics[].comment]'",
                  "0\n[\"Old\",null,\"One thread\",\"A count #1\",null]\n");
    /* One is new, one is less safe than it was, and two are gone. */
    assert_prints(scratch, REBUILD("_Atomic int a; int b, e;") GATE "grep -o 'new mutable: .' out",
                  "1\nnew mutable: b\nnew mutable: e\n");
    assert_prints(scratch, STATICS "a.o --write-baseline base >out; cat base; " GATE,
                  "# Ours\n  a.c:  b [mutable] # A count #1\n\na.c: a [atomic]\t# One thread\n"
                  "# Gone: a.c: c [mutable] # Old\na.c: e [mutable]\n0\n");
    assert_prints(scratch,
                  "cp base clean; (printf '\\357\\273\\277'; sed 's/$/\\r/' clean) >base; " GATE
                  "iconv -t UTF-16 clean >base; " GATE,
                  "0\n0\n");
    assert_prints(scratch,
                  "echo 'a.c: e' >>clean; cp clean base; " STATICS
                  "a.o --write-baseline base 2>&1 | "
                  "cut -c1-13; cmp base clean; rm base; " GATE,
                  "tare: base:7:\n2\n");
}

static void test_namesakes(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  REBUILD("void f(void) { static int n; n++; }") STATICS
                  "a.o --write-baseline base >out && " REBUILD(
                      "void f(void) { static int n; n++; { static int n; n++; } }") GATE
                  "grep -c 'new mutable: f::n' out",
                  "1\n1\n");
    assert_prints(scratch,
                  "echo 'int f() { return [] { static int n; return ++n; }(); }' >a.cpp && g++ -g "
                  "-c a.cpp && " STATICS
                  "a.o --write-baseline base >out; grep -c 'lambda()#1' base; " GATE,
                  "1\n0\n");
}

static void test_filter(void)
{
    static const char *const cases[][2] = {
        { "--filter 'by_p*'", "by_pair by_processes" },
        { "--filter racy --filter own", "own racy" },
        { "--filter '*_pair' --filter 'by_pa*'", "by_pair" },
        { "--filter strtok", "strtok" },
        { "--filter other.c", "alone" },
        { "--filter 'other.o'", "alone" },
        { "--filter 'o*' --class thread-local", "own" },
        { "--filter set_first", "by_first by_pair" },
        { "--filter add_racy", "racy" },
        { "--filter rac", "" },
    };
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "echo 'int alone;' >other.c && gcc -g -O2 -c other.c " RACE);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line =
            g_strdup_printf(STATICS "*.o %s --format json | jq -j '[.statics[], "
                                    ".hidden_state[] | .name] | sort | join(\" \")'",
                            cases[i][0]);
        assert_prints(scratch, line, cases[i][1]);
    }
    assert_prints(scratch, STATICS "*.o --filter nothing | head -1",
                  "0 statics match the filter.\n");
    /* A filter narrows the gate, and never the baseline that is written. */
    assert_prints(scratch,
                  STATICS "race.o --write-baseline all >out; " STATICS
                          "race.o --filter racy --write-baseline base >out; cmp all base; for f in "
                          "racy alone; do " STATICS
                          "*.o --filter $f --fail-on-new base >out; echo $?; done",
                  "0\n1\n");
}

static void test_names_stay_text(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "echo 'int a, b, c;' >a.c && gcc -c a.c && objcopy --redefine-sym 'a=@SUM(1,2)' "
                "--redefine-sym \"b=x$(printf '\\033[2J\\n\\377')\" --redefine-sym 'c=#c' a.o");
    assert_prints(scratch, STATICS "a.o >out; grep -cF 'x\\x1b[2J' out; tr -d -c '\\033' <out",
                  "1\n");
    assert_prints(scratch,
                  STATICS
                  "a.o --format csv >out; head -1 out | cut -d, -f1-9; grep -c \"^\\\"'@SUM\" out",
                  "name,file,line,type,size,class,writers,threads,suspect\n1\n");
    assert_prints(scratch, STATICS "a.o --format json | jq '.statics | length'", "3\n");
    assert_prints(scratch, STATICS "a.o --write-baseline base >out; " GATE, "0\n");
}

static void test_jvm(void)
{
    if (skipped_without("javac"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "printf 'package p; class C { static int n = 1;\\nvoid f() { n++; } }' >C.java && "
                "javac -d a.o C.java");
    assert_prints(
        scratch, STATICS "a.o --write-baseline base | head -2 | sed 's|^p/||'; tail -1 base; " GATE,
        "C.java:1: mutable: p.C.n (int, 4 bytes)\nC.java:2:   written by p.C.f\nC.java: p.C.n "
        "[mutable]\n0\n");
    assert_prints(scratch, STATICS "a.o --filter n --format json | jq -r '.statics[].name'",
                  "p.C.n\n");
}

static void test_jvm_suspects(void)
{
    if (skipped_without("javac"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    /* The JVM leaves its map in /tmp, under the number of the process. */
    scratch_run(scratch,
                "javac -d classes \"$TESTS/programs/statics/Race.java\" && \"$TARE\" run -q java "
                "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline -Xbatch "
                "-XX:TieredStopAtLevel=1 -cp classes Race >pid && rm /tmp/perf-$(cat pid).map");
    assert_prints(scratch,
                  STATICS
                  "classes --profile java.tare --format json | jq -c '(.statics[] | [.name, "
                  ".suspect, .threads, .threads_at_least]), (.notes[0] | test(\"JVM method\"))'",
                  "[\"Race.racy\",true,2,true]\n[\"Race.CACHE\",true,2,true]\n"
                  "[\"Race.byOverload\",false,null,false]\n"
                  "[\"Race.locked\",false,2,true]\n[\"Race.A_TABLE\",false,0,false]\ntrue\n");
    assert_prints(scratch,
                  STATICS
                  "classes --format json | jq -c '[.statics[].name | select(test(\"[.][AC]\"))]'",
                  "[\"Race.CACHE\",\"Race.A_TABLE\"]\n");
}

static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        { "", "*name a program*" },
        { "a.c", "*a.c is not an ELF file*" },
        { "absent", "*absent: No such file*" },
        { "a.o --format xml", "*no format 'xml'*" },
        { "a.o --class red", "*no class 'red'*" },
        { "a.o --fail-on-new a.o", "*a.o is not a baseline*" },
        { "a.o --write-baseline absent/base", "*cannot save absent/base*" },
        { "cut.o", "*cut.o is damaged or cut short*" },
        { "cut.a", "*cut.a* is damaged or cut short*" },
        { "a.debug", "*a.debug holds debug data but no code*" },
        { "thin.a", "*thin archive*" },
        { "gcc.o", "*made with -flto*" },
        { "clang.o", "*made with -flto*" },
    };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(
        scratch,
        REBUILD("int a;") "head -c 900 a.o >cut.o && ar rc a.a a.o && head -c 900 a.a >cut.a && "
                          "gcc -shared a.o -o a.so && objcopy --only-keep-debug a.so a.debug && "
                          "ar rcT thin.a a.o && gcc -flto -c a.c -o gcc.o && clang -flto -c a.c -o "
                          "clang.o");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) got = scratch_try(scratch, STATICS "%s", cases[i][0]);
        if (got->status != 2 || *got->out || !g_pattern_match_simple(cases[i][1], got->err))
            g_error("'%s' gave status %d and: %s", cases[i][0], got->status, got->err);
    }
}

static void test_own_runtime(void)
{
#ifndef __x86_64__
    g_test_skip("the baseline is that of the runtime for x86-64");
    return;
#endif
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "ln -s \"${TARE%%/*}/libtare-runtime.so\" \"$TESTS/../src/runtime/statics.txt\" .");
    g_autoptr(Outcome) got =
        scratch_try(scratch, STATICS "libtare-runtime.so --fail-on-new statics.txt");
    if (strstr(got->out, "has no debug data")) {
        g_test_skip("the runtime was built without debug data");
        return;
    }
    if (got->status != 0)
        g_error("src/runtime/statics.txt lacks these:\n%s%s", got->out, got->err);
    assert_prints(scratch, "sed -n '/^[^#]*]$/s/$/ needs a reason/p' statics.txt", "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/statics/suspects/gcc-O2", "gcc -g -O2", test_suspects);
    g_test_add_data_func("/statics/suspects/clang-O0", "clang -g -O0", test_suspects);
    g_test_add_func("/statics/weak-profiles", test_weak_profiles);
    g_test_add_func("/statics/stripped-twin", test_stripped_twin);
    g_test_add_func("/statics/other-modules", test_other_modules);
    g_test_add_func("/statics/imported-thread-locals", test_imported_thread_locals);
    g_test_add_func("/statics/baseline", test_baseline);
    g_test_add_func("/statics/namesakes", test_namesakes);
    g_test_add_func("/statics/filter", test_filter);
    g_test_add_func("/statics/names-stay-text", test_names_stay_text);
    g_test_add_func("/statics/jvm", test_jvm);
    g_test_add_func("/statics/jvm-suspects", test_jvm_suspects);
    g_test_add_func("/statics/mistakes", test_mistakes);
    g_test_add_func("/statics/own-runtime", test_own_runtime);
    return g_test_run();
}
