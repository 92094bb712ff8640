/* Static functions of one name in two files stay two functions: in other tools' files, in tare's
 * exports when they are read back, and through merge and compare. */
#include "support/program.h"

#define HELPERS "jq -c '[.functions[] | select(.name == \"helper\")] | "

static struct scratch *build(const char *flags)
{
    struct scratch *scratch = scratch_new();
    scratch_run(scratch, "gcc -O2 %s \"$TESTS\"/programs/namesakes/*.c -o prog", flags);
    return scratch;
}

static void assert_helpers(const struct scratch *scratch, const char *arguments, const char *query,
                           const char *expected)
{
    g_autofree char *line =
        g_strdup_printf("\"$TARE\" report --format json %s | " HELPERS "%s'", arguments, query);
    assert_prints(scratch, line, expected);
}

/* `text` is the lines of a profile in which the two functions have 90% and 10%. */
static void test_exports(const void *text)
{
    static const char *const formats[] = { "pprof", "callgrind", "folded",
                                           "gprof", "tau",       "tau-dump" };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "printf '%%s\\n' %s >in", (const char *)text);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        scratch_run(scratch,
                    "rm -rf out copy; \"$TARE\" export in --to %s -o out && cp -r out copy && "
                    "\"$TARE\" merge out copy -o both.tare",
                    formats[i]);
        assert_helpers(scratch, "out", "map(.share * 100 | round)", "[90,10]\n");
        assert_helpers(scratch, "both.tare", "map(.share * 100 | round)", "[90,10]\n");
    }
}

static void test_own_profile(void)
{
    g_autoptr(Scratch) scratch = build("-g");
    scratch_run(scratch, "\"$TARE\" run -q ./prog && \"$TARE\" export --to tau -o tau");
    if (TARE_COUNTING)
        assert_prints(scratch,
                      "\"$TARE\" compare prog.tare tau --format json | " HELPERS
                      "map([.calls_before, .calls_after]) | sort'",
                      "[[10,10],[90,90]]\n");
}

static void test_gprof(void)
{
    if (skipped_without("gprof"))
        return;
    g_autoptr(Scratch) scratch = build("-g -pg");
    scratch_run(scratch,
                "./prog && gprof prog >both && gprof -p prog >flat && gprof -q prog >graph "
                "&& \"$TARE\" merge both -o both.tare");
    const char *const inputs[] = { "both", "flat", "graph", "both.tare", "gmon.out --binary prog" };
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        assert_helpers(scratch, inputs[i], "map(.calls) | sort", "[10,90]\n");
    assert_prints(scratch,
                  "\"$TARE\" report both --view callers --format json | jq -c '[.callers[] | "
                  "select(.name == \"helper\") | [.caller, .calls]] | sort'",
                  "[[\"heavy\",90],[\"main\",10]]\n");
}

static void test_valgrind(void)
{
    if (skipped_without("valgrind"))
        return;
    g_autoptr(Scratch) scratch = build("-gdwarf-4 -DSTEPS=1000");
    scratch_run(scratch, "valgrind -q --tool=callgrind --callgrind-out-file=calls ./prog && "
                         "valgrind -q --tool=cachegrind --cachegrind-out-file=cache ./prog");
    assert_helpers(scratch, "calls", "map([(.file | sub(\".*/\"; \"\")), .calls])",
                   "[[\"heavy.c\",90],[\"light.c\",10]]\n");
    /* Cachegrind does not say which of the two the lines in the header belong to. */
    assert_helpers(scratch, "cache", "map(.file | sub(\".*/\"; \"\")) | sort",
                   "[\"heavy.c\",\"light.c\",\"spin.h\"]\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/namesakes/exports/with-files",
                         "'events: cpu_ns' fl=x/a.c fn=helper '2 5000000' fi=a.h '1 5000000' "
                         "fl=y/a.c fn=helper '2 90000000'",
                         test_exports);
    g_test_add_data_func("/namesakes/exports/without-files",
                         "' time seconds seconds calls s/call s/call name' "
                         "'90.00 0.09 0.09 helper' '10.00 0.10 0.01 helper'",
                         test_exports);
    g_test_add_func("/namesakes/own-profile", test_own_profile);
    g_test_add_func("/namesakes/gprof", test_gprof);
    g_test_add_func("/namesakes/valgrind", test_valgrind);
    return g_test_run();
}
