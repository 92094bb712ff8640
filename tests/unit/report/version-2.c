/* A file of the second format must always open, whole. tests/fixtures/version-2.tare is
 * examples/select and tests/programs/zones/everything.c, built by gcc 12 at -O2, under
 *
 *     tare run --arcs --time main --timeline --probe 'shop:*' --runs 1 \
 *         sh -c './select; ./everything'
 *
 * with its host renamed and its pages made smaller. Never make it again: add a file beside it. */
#include "profile/store.h"
#include "support/program.h"
#include "support/report.h"

#define FIXTURE TESTS_DIR "/fixtures/version-2.tare"

static struct profile *load(void)
{
    g_autoptr(GError) err = NULL;
    struct profile *profile = store_load(FIXTURE, &err);
    g_assert_no_error(err);
    return profile;
}

static void test_every_table_loads(void)
{
    g_autoptr(Profile) p = load();
    const struct {
        const GArray *table;
        unsigned rows;
    } tables[] = {
        { p->runs, 2 },          { p->processes, 6 },     { p->threads, 6 },
        { p->modules, 5 },       { p->functions, 110 },   { p->nodes, 213 },
        { p->measures, 4 },      { p->run_measures, 7 },  { p->waits, 3 },
        { p->costs, 352 },       { p->counts, 93 },       { p->arcs, 127 },
        { p->timings, 2 },       { p->buckets, 2 },       { p->zones, 7 },
        { p->zone_paths, 8 },    { p->zone_costs, 16 },   { p->zone_times, 14 },
        { p->zone_buckets, 85 }, { p->probes, 4 },        { p->probe_hits, 8 },
        { p->quantities, 18 },   { p->observations, 36 }, { p->tracks, 120 },
        { p->chunks, 120 },      { p->sources, 1 },       { p->notes, 1 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_assert_cmpuint(tables[i].table->len, ==, tables[i].rows);
}

static void test_measures_keep_their_descriptions(void)
{
    g_autoptr(Profile) p = load();
    const struct measure *counting = &g_array_index(p->measures, struct measure, 3);
    g_assert_cmpstr(counting->name, ==, MEASURE_COUNTING);
    g_assert_cmpstr(counting->unit, ==, "s");
    g_assert_cmpstr(counting->label, ==, "CPU time on call counters");
    g_assert_cmpstr(counting->part_of, ==, MEASURE_CPU);
    g_assert_cmpint(counting->combine, ==, COMBINE_SUM);
    g_assert_true(counting->is_sampled);
    g_assert_true(counting->is_internal);
}

static void assert_figure(const json_t *object, const char *key, double expected)
{
    g_assert_cmpfloat_with_epsilon(report_number(object, key), expected, 1e-5 * expected);
}

static void test_its_figures_stay(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(json_t) report = report_read(scratch, "'" FIXTURE "'");
    assert_figure(json_object_get(report, "run"), "wall", 0.951509);
    assert_figure(json_object_get(report, "run"), "peak_bytes", 9662464);
    assert_figure(json_object_get(report, "health"), "samples", 144);

    const json_t *function = report_row(report, "functions", "median_of_medians");
    g_assert_cmpstr(report_string(function, "file"), ==, "/tmp/example/select.c");
    assert_figure(function, "line", 52);
    assert_figure(function, "self", 0.0870767);
    assert_figure(function, "total", 0.130855);
    assert_figure(function, "runnable", 0.0875227);
    assert_figure(function, "calls", 13330);
    g_assert_cmpfloat(report_number(function, "child_calls"), ==, 15388040);
    assert_figure(json_object_get(report_row(report, "functions", "main"), "per_call"), "mean",
                  0.920352);

    assert_figure(report_row(report, "zones", "scope"), "calls", 10);
    assert_figure(report_row(report, "zones", "scope"), "total", 15.40875e-6);
    assert_figure(report_row(report, "values", "depth"), "mean", 4.5);
    assert_figure(report_row(report, "probes", "shop:order"), "hits", 10);
}

static void test_its_timeline_stays(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  "\"$TARE\" export '" FIXTURE "' --to perfetto -o - | jq '.traceEvents | "
                  "(map(select(.name == \"odd\")) | length), "
                  "(map(select(.name == \"depth\").args.value) | add)'",
                  "5\n45\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/version-2/every-table-loads", test_every_table_loads);
    g_test_add_func("/version-2/measures", test_measures_keep_their_descriptions);
    g_test_add_func("/version-2/its-figures-stay", test_its_figures_stay);
    g_test_add_func("/version-2/its-timeline-stays", test_its_timeline_stays);
    return g_test_run();
}
