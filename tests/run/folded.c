/* Functions that a compiler or linker has folded into one are all named, and found by any name. */
#include "support/program.h"
#include "support/report.h"

/* Returns the one row that has `name` in its own name or in an alias. */
static const json_t *row_for(const json_t *report, const char *name)
{
    const json_t *found = NULL, *rows = json_object_get(report, "functions");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *aliases = json_dumps(json_object_get(row, "aliases"), 0);
        if (strstr(report_string(row, "name"), name) || strstr(aliases, name)) {
            g_assert_null(found);
            found = row;
        }
    }
    g_assert_nonnull(found);
    return found;
}

static size_t count_aliases(const json_t *row)
{
    return json_array_size(json_object_get(row, "aliases"));
}

static void assert_folded(const json_t *report, const char *first, const char *second, double calls)
{
    const json_t *row = row_for(report, first);
    g_assert_true(row == row_for(report, second));
    g_assert_cmpuint(count_aliases(row), ==, 1);
    g_assert_cmpfloat(report_number(row, "calls"), ==, calls);
}

struct build {
    const char *name, *file, *command, *tool;
};

static void test_sums(const void *data)
{
    const struct build *build = data;
    if (skipped_without_counting() || skipped_without(build->tool))
        return;
    g_autoptr(Scratch) scratch = program_build(build->file, build->command);
    const char *const names[] = { "sum_prices", "sum_weights" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *arguments = g_strdup_printf("--time '*%s*' ./folded", names[i]);
        g_autoptr(json_t) report = report_run(scratch, arguments);
        assert_folded(report, "sum_prices", "sum_weights", 5000);
        g_assert_cmpfloat(
            report_number(json_object_get(row_for(report, names[i]), "per_call"), "n"), ==, 5000);
        scratch_run(scratch,
                    "\"$TARE\" show %s p.tare >shown && grep -q 'Calls: 5,000' shown && "
                    "grep -q 'shares its code with' shown",
                    names[i]);
        if (g_str_has_suffix(build->file, ".c") && strstr(build->command, " -g"))
            g_assert_cmpuint(count_aliases(row_for(report, "lone")), ==, 0);
    }
}

static void test_thunk(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("folded.c", "gcc -O2 -g");
    g_autoptr(json_t) report = report_run(scratch, "./folded");
    const json_t *aliases =
        json_object_get(report_row(report, "functions", "report_prices"), "aliases");
    g_assert_cmpstr(json_string_value(json_array_get(aliases, 0)), ==, "report_weights");
    report_assert_calls(report, "report_weights", 1);
}

static void test_without_source(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch =
        program_build("folded.c", "gcc -O2 -g -fdebug-prefix-map=\"$TESTS\"=/absent");
    g_autoptr(json_t) report = report_run(scratch, "./folded");
    assert_folded(report, "sum_prices", "sum_weights", 5000);
    g_assert_cmpuint(count_aliases(row_for(report, "lone")), ==, 0);
}

static void test_cpp(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = program_build("folded.cpp", "g++ -O2 -g");
    g_autoptr(json_t) report = report_run(scratch, "--no-memory --count-in 'libc.so*' ./folded");
    assert_folded(report, "interest", "penalty", 1);
    const char *const unfolded[] = { "Account::Account(int)", "Account::~Account()", "malloc",
                                     "puts" };
    for (size_t i = 0; i < G_N_ELEMENTS(unfolded); i++)
        g_assert_cmpuint(count_aliases(report_row(report, "functions", unfolded[i])), ==, 0);
}

int main(int argc, char **argv)
{
#define ICF "clang -O2 -ffunction-sections -Wl,--icf=all "
    static const struct build builds[] = {
        { "/sums/gcc", "folded.c", "gcc -O2 -g", "gcc" },
        { "/sums/gcc-dwarf-4", "folded.c", "gcc -Os -gdwarf-4", "gcc" },
        { "/sums/gcc-split-dwarf", "folded.c", "gcc -O2 -g -gsplit-dwarf", "gcc" },
        { "/sums/gcc-lto", "folded.c", "gcc -O2 -g -flto", "gcc" },
        { "/sums/lld", "folded.c", ICF "-g -fuse-ld=lld", "ld.lld" },
        { "/sums/lld-without-debug-data", "folded.c", ICF "-fuse-ld=lld", "ld.lld" },
        { "/sums/gold", "folded.c", ICF "-g -fuse-ld=gold", "ld.gold" },
        { "/sums/mold", "folded.c", ICF "-g -fuse-ld=mold", "ld.mold" },
        { "/sums/rustc", "folded.rs", "rustc -O -g", "rustc" },
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        g_test_add_data_func(builds[i].name, &builds[i], test_sums);
    g_test_add_func("/thunk", test_thunk);
    g_test_add_func("/without-source", test_without_source);
    g_test_add_func("/cpp", test_cpp);
    return g_test_run();
}
