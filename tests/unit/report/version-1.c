/* A file of the first format must always open, whole. tests/fixtures/version-1.tare is
 * examples/select, built by gcc 12 at -O2, under
 *
 *     tare run --arcs --time median_of_medians --time main --runs 1 ./select
 *
 * with its host renamed and its pages made smaller. Never make it again: add a file beside it. */
#include "profile/store.h"
#include "support/report.h"

#define FIXTURE TESTS_DIR "/fixtures/version-1.tare"

static void test_every_table_loads(void)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(Profile) p = store_load(FIXTURE, &err);
    g_assert_no_error(err);
    const struct {
        const GArray *table;
        unsigned rows;
    } tables[] = {
        { p->runs, 2 },       { p->processes, 2 }, { p->threads, 2 },  { p->modules, 3 },
        { p->functions, 17 }, { p->nodes, 202 },   { p->measures, 3 }, { p->waits, 1 },
        { p->costs, 162 },    { p->counts, 5 },    { p->arcs, 10 },    { p->timings, 2 },
        { p->buckets, 354 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_assert_cmpuint(tables[i].table->len, ==, tables[i].rows);
}

static void assert_figure(const json_t *object, const char *key, double expected)
{
    g_assert_cmpfloat_with_epsilon(report_number(object, key), expected, 1e-5 * expected);
}

static void test_its_figures_stay(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(json_t) report =
        report_read(scratch, "'" FIXTURE "' --view graph --filter interchange");
    assert_figure(json_object_get(report, "run"), "wall", 0.460422);
    assert_figure(json_object_get(report, "run"), "peak_bytes", 11628544);
    assert_figure(json_array_get(json_object_get(report, "runs"), 0), "wall", 0.506560);
    assert_figure(json_object_get(report, "health"), "samples", 115);
    g_assert_cmpfloat(report_sum(report, "graph", "partition", "calls"), ==, 62871004);
    g_assert_cmpfloat(report_sum(report, "graph", "interchange", "calls"), ==, 78232392);

    const json_t *function = report_row(report, "functions", "median_of_medians");
    g_assert_cmpstr(report_string(function, "file"), ==, "/tmp/example/select.c");
    assert_figure(function, "line", 52);
    g_assert_true(json_is_null(json_object_get(function, "aliases")));
    assert_figure(function, "self", 0.0637985);
    assert_figure(function, "total", 0.111752);
    assert_figure(function, "calls", 13330);
    g_assert_cmpfloat(report_number(function, "child_calls"), ==, 15388040);
    const json_t *per_call = json_object_get(function, "per_call");
    assert_figure(per_call, "n", 13330);
    assert_figure(per_call, "mean", 16.0160e-6);
    assert_figure(per_call, "stddev", 573.311e-6);
    assert_figure(per_call, "max", 32.6936e-3);
    assert_figure(per_call, "p50", 28.8651e-9);
    assert_figure(per_call, "p99", 59.1534e-6);
    assert_figure(per_call, "self_mean", 9.65929e-6);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/version-1/every-table-loads", test_every_table_loads);
    g_test_add_func("/version-1/its-figures-stay", test_its_figures_stay);
    return g_test_run();
}
