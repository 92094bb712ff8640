/* Random profiles, written in each format and read back, keep all that the format has. */
#include "analysis/calls/flat.h"
#include "formats/formats.h"
#include "support/scratch.h"
#include "unit/profile/examples.h"

static const struct trip {
    const char *format;
    double unit_s, step_s; /* Of what is read back, and of each number that is written. */
    bool keeps_totals, keeps_calls;
} trips[] = {
    { "pprof", 1, 1e-9, true, false },      { "folded", 1e-6, 1e-6, true, false },
    { "callgrind", 1, 1e-9, false, false }, { "tau", 1, 1e-12, true, true },
    { "tau-dump", 1, 1e-12, true, false },  { "gprof", 1, 0.01 / 300, false, true },
};

static struct profile *take_trip(const struct format *format, const struct scope *scope)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = format->write ? scratch_path(scratch, "out") : g_strdup(scratch->dir);
    g_autoptr(GError) err = NULL;
    if (format->write) {
        FILE *out = fopen(path, "w");
        format->write(out, scope, &err);
        fclose(out);
    } else {
        format->write_folder(path, scope, &err);
    }
    g_assert_no_error(err);
    struct profile *profile = formats_load(path, (struct read_options){ 0 }, &err);
    g_assert_no_error(err);
    g_assert_cmpstr(PROFILE_ROW(profile->runs, run, 0)->origin, ==, format->title);
    return profile;
}

static struct flat_row row_named(const struct profile *profile, const GArray *rows,
                                 const char *name)
{
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(location_function(profile, &PROFILE_ROW(rows, flat_row, i)->location)->name,
                        name))
            return *PROFILE_ROW(rows, flat_row, i);
    return (struct flat_row){ .calls = NAN };
}

static void check_seed(const struct trip *trip, uint32_t seed)
{
    g_autoptr(Profile) sent = example_random(seed);
    example_cpu(sent, 0, "a;ns::f<int, char>(char const*) const [clone 1x];operator\"\" _é", 0.5);
    g_autoptr(Scope) before = scope_new(sent, SELECTION_ALL, NULL);
    g_autoptr(Profile) back = take_trip(formats_find(trip->format, NULL), before);
    g_autoptr(Scope) after = scope_new(back, SELECTION_ALL, NULL);
    g_autoptr(GArray) sent_rows = flat_rows(before), back_rows = flat_rows(after);
    double tolerance_s = 300 * trip->step_s; /* There are at most so many costs. */
    g_assert_cmpfloat_with_epsilon(after->spent * trip->unit_s, before->spent, 10 * tolerance_s);
    for (guint i = 0; i < sent_rows->len; i++) {
        const struct flat_row *row = PROFILE_ROW(sent_rows, flat_row, i);
        g_autofree char *name = g_strdup(location_function(sent, &row->location)->name);
        if (g_str_has_prefix(trip->format, "tau"))
            g_strdelimit(name, "\"", '\'');
        struct flat_row got = row_named(back, back_rows, name);
        g_assert_cmpfloat_with_epsilon(got.aggregate.self * trip->unit_s, row->aggregate.self,
                                       tolerance_s);
        if (trip->keeps_totals)
            g_assert_cmpfloat_with_epsilon(got.aggregate.total * trip->unit_s, row->aggregate.total,
                                           tolerance_s);
        if (trip->keeps_calls && row->calls > 0)
            g_assert_cmpfloat(got.calls, ==, row->calls);
        if (isnan(row->calls))
            g_assert_true(isnan(got.calls));
    }
}

static void test_round_trip(const void *trip)
{
    for (uint32_t seed = 1; seed <= 30; seed++)
        check_seed(trip, seed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(trips); i++) {
        g_autofree char *path = g_strconcat("/round-trips/", trips[i].format, NULL);
        g_test_add_data_func(path, &trips[i], test_round_trip);
    }
    return g_test_run();
}
