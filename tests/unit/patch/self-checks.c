/* A program that checks or copies its code runs as it does without tare, or else the summary says
 * why not. Programs that do neither get no such note, and are counted. */
#include "support/program.h"
#include "support/report.h"

static const char *const builds[] = {
    "gcc -O0", "gcc -O2", "gcc -O2 -fno-pie -no-pie", "clang -O0", "clang -O2",
};

static struct scratch *build(const char *command, const char *way)
{
    struct scratch *scratch = scratch_new();
    scratch_run(
        scratch,
        "%s -rdynamic -D_GNU_SOURCE -D%s \"$TESTS\"/unit/patch/programs/self-checks.c -o checks && "
        "./checks >expected",
        command, way);
    return scratch;
}

static void assert_run(const struct scratch *scratch, const char *arguments, bool succeeds,
                       bool has_note)
{
    g_autoptr(Outcome) ran = scratch_try(scratch, "\"$TARE\" run %s", arguments);
    if ((ran->status == 0) != succeeds || (strstr(ran->err, "--no-counts") != NULL) != has_note)
        g_error("unexpected outcome of %s, with status %d:\n%s", arguments, ran->status, ran->err);
}

static void test_runs_unharmed(const void *command)
{
    static const struct {
        const char *way;
        bool is_counted;
    } ways[] = {
        { "BY_BOUNDS", true },          { "COPIES_FROM_TABLE", true },
        { "MEASURES_SEGMENTS", true },  { "READS_BUILD_ID", true },
        { "BY_SEGMENT", false },        { "BY_SEGMENT_AND_HELPER", false },
        { "BY_LINKER_SYMBOLS", false },
    };
    if (g_str_has_prefix(command, "clang") && skipped_without("clang"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_test_message("%s", ways[i].way);
        g_autoptr(Scratch) scratch = build(command, ways[i].way);
        assert_run(scratch, "-o p.tare ./checks \"$(cat expected)\"", true, !ways[i].is_counted);
        g_autoptr(json_t) report = report_read(scratch, "p.tare");
        if (ways[i].is_counted)
            report_assert_calls(report, "check", 1);
    }
}

static void test_failure_is_explained(void)
{
    const char *const ways[] = { "COPIES_BY_NAME", "BY_SAVED_SEGMENT" };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Scratch) scratch = build("gcc -O2", ways[i]);
        assert_run(scratch, "./checks \"$(cat expected)\"", false, true);
        assert_run(scratch, "sh -c './checks \"$(cat expected)\"; exit 1'", false, true);
        scratch_run(scratch, "\"$TARE\" run --no-counts ./checks \"$(cat expected)\"");
    }
}

static void test_other_failures_are_not(void)
{
    const char *const ways[] = { "MEASURES_SEGMENTS", "READS_BUILD_ID", "NOTHING" };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Scratch) scratch = build("gcc -O2", ways[i]);
        assert_run(scratch, "./checks crash", false, false);
        assert_run(scratch, "./checks 1", false, false);
    }
}

static void test_sanitized_failure_is_not(void)
{
    g_autoptr(Scratch) scratch = build("gcc -O2 -fsanitize=undefined -static-libubsan", "NOTHING");
    assert_run(scratch, "./checks 1", false, false);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autofree char *path = g_strdelimit(g_strconcat("/unharmed/", builds[i], NULL), " ", '_');
        g_test_add_data_func(path, builds[i], test_runs_unharmed);
    }
    g_test_add_func("/failure-is-explained", test_failure_is_explained);
    g_test_add_func("/other-failures-are-not", test_other_failures_are_not);
    g_test_add_func("/sanitized-failure-is-not", test_sanitized_failure_is_not);
    return g_test_run();
}
