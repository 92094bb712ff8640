/* tare show: a function's neighbours, waits and source, and whether that source can be believed. */
#include "support/program.h"

#define AMOUNT "[\\d.]+ m?s"

static struct scratch *record(const char *compiler, const char *options)
{
    struct scratch *scratch = scratch_new();
    scratch_run(
        scratch,
        "mkdir -p tree/src && cp \"$TESTS/programs/annotated.c\" \"$TESTS/programs/clocks.h\" "
        "tree/src && %s -O2 -g -D_GNU_SOURCE \"$PWD/tree/src/annotated.c\" -o annotated && "
        "\"$TARE\" run -q %s ./annotated",
        compiler, options);
    return scratch;
}

static void assert_shows(const struct scratch *scratch, const char *arguments, const char *pattern,
                         bool expected)
{
    g_autoptr(Outcome) shown = scratch_try(scratch, "\"$TARE\" show %s", arguments);
    if (shown->status != 0 ||
        g_regex_match_simple(pattern, shown->out, G_REGEX_MULTILINE, 0) != expected)
        g_error("'%s' should%s match:\n%s%s", pattern, expected ? "" : " not", shown->out,
                shown->err);
}

static void test_function_detail(const void *compiler)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = record(compiler, "--arcs --time mix_batch");
    const char *const expected[][2] = {
        { "mix_batch", "^  Calls: 200," },
        { "mix_batch", "^  Wall time of one call, of 200 timed: mean .* p99 " },
        { "mix_batch", "^Called from.*\n +" AMOUNT ".* 200 +mix_all +annotated.c:1" },
        { "mix_batch", "^ *" AMOUNT ".* 16 +stir.1000000.; /. calling line" },
        { "mix_batch", "^Inlined: stir, annotated.c\n(.*\n)+ *" AMOUNT ".* 1[01] +(while|sink)" },
        { "mix_all", "^Calls to.*\n(.*\n)*.* 200 +mix_batch" },
        { "mix_all", "^Waiting.*\n +" AMOUNT " +asleep in mix_all +annotated.c:23$" },
        { "mix_all", AMOUNT " +23 +usleep" },
        { "stir", "^stir\n.* inlined in annotated\n(.*\n)+Called from.*\n.* mix_batch" },
        { "BATCH", "^mix_batch$" },
        { "'mix_*' --top 1", "^mix_all$(.*\n)+1 other function matches: mix_batch" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_shows(scratch, expected[i][0], expected[i][1], true);
    assert_prints(scratch, "\"$TARE\" show absent 2>&1 | grep -c \"matches 'absent'\"", "1\n");
}

static void test_moved_and_changed_source(void)
{
    g_autoptr(Scratch) scratch = record("gcc", "");
    assert_shows(scratch, "mix_all", "Warning|Cannot", false);
    scratch_run(scratch, "mkdir far && mv tree far/away");
    assert_shows(scratch, "mix_all", "^Cannot read .*/tree/src/annotated.c; .* --source-dir", true);
    assert_shows(scratch, "mix_all", AMOUNT " +23$", true);
    assert_shows(scratch, "mix_all --source-dir far/away", "23 +usleep", true);

    /* As a checkout on Windows leaves it. */
    scratch_run(scratch,
                "sed -i -e '1s/^/\\xef\\xbb\\xbf/' -e 's/$/\\r/' far/away/src/annotated.c");
    assert_shows(scratch, "mix_all --source-dir far/away", "Warning|Cannot|x0d", false);

    scratch_run(
        scratch,
        "mkdir edited && sed 's/usleep/\\x1b[2J/' far/away/src/annotated.c >edited/annotated.c");
    assert_shows(scratch, "mix_all --source-dir edited", "^Warning: .* has changed since the run",
                 true);
    assert_shows(scratch, "mix_all --source-dir edited", "\033", false);
    assert_shows(scratch, "mix_all --source-dir edited --source-dir far/away", "Warning", false);
}

static void test_source_newer_than_the_program(void)
{
    g_autoptr(Scratch) scratch = record("gcc", "");
    scratch_run(scratch, "touch -d '1 minute ago' annotated && \"$TARE\" run -q ./annotated");
    assert_shows(scratch, "mix_all", "^Warning: .* saved after the program was built", true);
}

static void test_foreign_profile(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "printf 'main;parse;next 30\\nmain;parse 10\\nmain 60\\n' >stacks");
    scratch_run(scratch, "echo 'named 1\nint csv::name[abi:cxx11]<a::b>(int) 1' >tagged");
    assert_shows(scratch, "name tagged", "csv::name", true);
    assert_shows(scratch, "name tagged", "named", false);
    assert_shows(scratch, "parse stacks", "10 samples self .10%., 40 samples with callees", true);
    assert_shows(scratch, "parse stacks", "^Calls to.*\n +30 +next$", true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/show/gcc", "gcc", test_function_detail);
    g_test_add_data_func("/show/clang", "clang", test_function_detail);
    g_test_add_func("/show/moved-and-changed-source", test_moved_and_changed_source);
    g_test_add_func("/show/source-newer-than-the-program", test_source_newer_than_the_program);
    g_test_add_func("/show/foreign-profile", test_foreign_profile);
    return g_test_run();
}
