/* `tare compare` on files: which it takes, how it writes them up, and what it refuses. */
#include "support/program.h"

#include <string.h>

#define COMPARE "\"$TARE\" compare "

static void test_the_last_two_runs(void)
{
    g_autoptr(Scratch) scratch = program_build("versions.c", "gcc -O2");
    assert_prints(scratch, "\"$TARE\" run -q ./versions 10; " COMPARE "2>&1; echo $?",
                  "tare: there is no run before versions.tare to compare it with; run the program "
                  "again, or name two profiles\n2\n");
    assert_prints(scratch,
                  "\"$TARE\" run -q ./versions 11; " COMPARE
                  "--format json | jq -c '[.sides[].label, .verdict, .ratio > 0, .ratio_interval]'",
                  "[\"versions.old.tare\",\"versions.tare\",\"too few runs\",true,[null,null]]\n");
    assert_prints(scratch, COMPARE "--fail-if-slower 5% > out 2> err; echo $?", "2\n");
    scratch_run(scratch, "grep -q 'too few runs' out && grep -q 'cannot be decided' err");
    scratch_run(scratch, "grep -qF 'A is a profile of ./versions 10, and B of ./versions 11.' out");
    if (TARE_COUNTING) {
        scratch_run(scratch, "grep -Eq '^step .* 10 +11( |$)' out");
        assert_prints(scratch,
                      "for limit in 9% 10%; do " COMPARE "--fail-if-more-calls $limit --format "
                      "json > out; echo $? $(jq -c '.gates[] | .passed, .functions' out); done",
                      "1 false [\"step\"]\n0 true []\n");
    }
    assert_prints(scratch,
                  "\"$TARE\" run -q -o named.tare ./versions; " COMPARE
                  "--format json | jq -c '[.sides[].label]'",
                  "[\"versions.tare\",\"named.tare\"]\n");
}

static struct scratch *with_stacks(void)
{
    struct scratch *scratch = scratch_new();
    scratch_run(scratch, "printf 'main;parse 600\\nmain;hash 300\\nmain;emit 100\\n' > a && "
                         "printf 'main;parse.isra.0 100\\nmain;index 50\\nmain;emit 100\\n' > b");
    return scratch;
}

static void test_foreign_text(void)
{
    g_autoptr(Scratch) scratch = with_stacks();
    assert_prints(scratch, COMPARE "a b | head -n 12",
                  "There are too few runs for a verdict, and wall time is unknown. In samples, B's "
                  "total is 0.25 times A's.\n"
                  "\n"
                  "      runs  samples\n"
                  "A  a     1    1,000\n"
                  "B  b     1      250\n"
                  "\n"
                  "Self samples        A    B  change\n"
                  "parse             600  100    -500\n"
                  "hash              300    0    -300  vanished\n"
                  "index               0   50     +50  new\n"
                  "1 other function  100  100       0\n"
                  "\n");
    assert_prints(scratch,
                  COMPARE "a b --format json --top 1 | jq -c '[.unit, .ratio, .waits], "
                          "(.functions[] | [.name, .before, .after, .significant, .calls_after])'",
                  "[\"samples\",null,[]]\n[\"parse\",600,100,false,null]\n");
}

static void test_every_format_equals_its_source(void)
{
    g_autoptr(Scratch) scratch = program_build("versions.c", "gcc -O2");
    assert_prints(
        scratch,
        "\"$TARE\" run -q -o p.tare ./versions 200 && for to in pprof callgrind tau; do "
        "\"$TARE\" export p.tare --to $to -o $to && " COMPARE "p.tare $to --format json | "
        "jq '.functions[] | select(.name == \"step\") | .after / .before * 1000 | round'; "
        "done",
        "1000\n1000\n1000\n");
}

static void test_names_stay_text(void)
{
    g_autoptr(Scratch) scratch = with_stacks();
    scratch_run(scratch, "printf 'operator|(<b>`x`\\\\|\\033[2J) 900\\n' > '*c*'");
    assert_prints(scratch, COMPARE "a '*c*' --format markdown | grep -e operator -e 'B | `'",
                  "| B | `*c*` | 1 | 900 |\n"
                  "| `operator\\|(<b>\\x60x\\x60\\x5c\\|\\x1b[2J)` | 0 | 900 | +900 | new |\n");
    scratch_run(scratch, COMPARE "a '*c*' | grep -qF '\\x1b[2J'");
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        { "a", "from 2 to 26 profiles, not 1" },
        { "-c true", "from 2 to 26 commands, not 1" },
        { "a missing", "missing" },
        { "/bin/true /bin/false", "put -c before each" },
        { "'/bin/sleep 1' '/bin/sleep 2'", "put -c before each" },
        { "a \"$TESTS/fixtures/version-1.tare\"", "a is in 'samples' and " },
        { "a b --metric cpu", "in a: the profile has no metric 'cpu'" },
        { "a b --format csv", "no format 'csv'" },
        { "a b --fail-if-slower 0.05", "takes a percentage" },
        { "a b --fail-if-slower -5%", "takes a percentage" },
        { "a b --fail-if-more-calls 0", "cannot be decided" },
        { "a b --runs 3", "apply only to commands" },
        { "a b > /dev/full", "cannot write" },
        { "-c true -c sleep 1", "'1' follows the commands" },
        { "-c true -c true --max-time soon", "takes a number of seconds" },
        { "-c true -c true --metric heat", "no metric 'heat'" },
        { "-c true -c true --runs 0", "from 1 up" },
        { "-c true -c true -o a", "cannot make the folder a" },
    };
    g_autoptr(Scratch) scratch = with_stacks();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) got = scratch_try(scratch, COMPARE "%s", cases[i][0]);
        if (got->status != 2 || !strstr(got->err, cases[i][1]))
            g_error("%s: status %d, and %s", cases[i][0], got->status, got->err);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare-profiles/the-last-two-runs", test_the_last_two_runs);
    g_test_add_func("/compare-profiles/foreign-text", test_foreign_text);
    g_test_add_func("/compare-profiles/every-format-equals-its-source",
                    test_every_format_equals_its_source);
    g_test_add_func("/compare-profiles/names-stay-text", test_names_stay_text);
    g_test_add_func("/compare-profiles/refusals", test_refusals);
    return g_test_run();
}
