/* Counts equal callgrind's, function for function, on real libraries as Debian built them. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

static const struct driver {
    const char *name, *command;
} drivers[] = {
    { "lua-driver", "gcc -O2 -no-pie -I/usr/include/lua5.4 -l:liblua5.4.a -lm" },
    { "sqlite-driver", "gcc -O2 -l:libsqlite3.a -lm" },
};

/* Lines of "NAME CALLS" for all symbols with a size, which are the ones that callgrind names. */
static GStrv callgrind_counts(const struct scratch *scratch, const char *program)
{
    scratch_run(scratch,
                "p=%s && objdump -d --no-show-raw-insn $p >code && "
                "valgrind -q --tool=callgrind --callgrind-out-file=calls --dump-instr=yes "
                "--compress-strings=no --compress-pos=no --separate-recs=1 --show-below-main=yes "
                "./$p 2 >expected && "
                "awk -f \"$TESTS/run/callgrind-calls.awk\" code calls | LC_ALL=C sort >called && "
                "nm -S $p | awk 'NF == 4 && $3 ~ /[tT]/ { print $4 }' | LC_ALL=C sort -u >symbols",
                program);
    g_autoptr(Outcome) joined =
        scratch_try(scratch, "LC_ALL=C join -a1 -e0 -o0,2.2 symbols called");
    g_assert_cmpint(joined->status, ==, 0);
    return g_strsplit(g_strchomp(joined->out), "\n", -1);
}

static void test_counts_equal_callgrinds(const void *data)
{
    const struct driver *driver = data;
    if (skipped_without_counting() || skipped_without("valgrind"))
        return;
    g_autofree char *file = g_strconcat(driver->name, ".c", NULL);
    g_autofree char *arguments = g_strdup_printf("./%s 2", driver->name);
    g_autoptr(Scratch) scratch = program_build(file, driver->command);
    g_auto(GStrv) lines = callgrind_counts(scratch, driver->name);
    g_autoptr(json_t) report = report_run(scratch, arguments);
    scratch_run(scratch, "cmp out expected");

    int equal = 0, unknown = 0, wrong = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 2);
        double expected = g_ascii_strtod(words[1], NULL);
        double calls = report_sum(report, "functions", words[0], "calls");
        if (calls == expected) {
            equal += calls > 0;
        } else if (!isnan(calls)) {
            g_test_message("%s: %.0f calls, callgrind has %.0f", words[0], calls, expected);
            wrong++;
        } else if (expected > 0) {
            const json_t *row =
                report_row(json_object_get(report, "health"), "not_counted", words[0]);
            g_test_message("%s is not counted: %s", words[0], report_string(row, "reason"));
            unknown++;
        }
    }
    g_test_message("%d equal, %d not counted, %d wrong", equal, unknown, wrong);
    g_assert_cmpint(wrong, ==, 0);
    g_assert_cmpint(equal, >, 200);
    g_assert_cmpint(unknown, <=, equal / 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/callgrind/lua", &drivers[0], test_counts_equal_callgrinds);
    g_test_add_data_func("/callgrind/sqlite", &drivers[1], test_counts_equal_callgrinds);
    return g_test_run();
}
