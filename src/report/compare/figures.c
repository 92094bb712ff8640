#include "report/compare/figures.h"

#include <math.h>

const struct change_table change_tables[TOPIC_COUNT] = {
    [TOPIC_FUNCTIONS] = { .key = "functions",
                          .title = "Functions",
                          .other = "other function",
                          .others = "other functions" },
    [TOPIC_WAITS] = { .key = "waits",
                      .title = "Waiting",
                      .other = "other wait",
                      .others = "other waits" },
    [TOPIC_GPU] = { .key = "gpu", .title = "GPU time", .other = "other", .others = "others" },
    [TOPIC_ZONES] = { .key = "zones",
                      .title = "Zones",
                      .other = "other zone",
                      .others = "other zones" },
};

const char *const presence_names[] = {
    [PRESENCE_NEW] = "new",
    [PRESENCE_VANISHED] = "vanished",
    [PRESENCE_WAS_INLINED] = "was inlined",
    [PRESENCE_NOW_INLINED] = "now inlined",
};

const char *change_unit(const struct comparison *comparison, enum change_topic topic)
{
    return topic == TOPIC_FUNCTIONS ? comparison->unit : UNIT_SECONDS;
}

/* The sum of the metric is shown where the other columns do not already tell of it. */
static const char *heading_of_metric(const struct comparison *comparison)
{
    const struct measure *metric = PROFILE_ROW(comparison->sides, side, 0)->metric;
    bool lacks_wall = false;
    for (guint i = 0; i < comparison->sides->len; i++)
        lacks_wall |= isnan(PROFILE_ROW(comparison->sides, side, i)->wall_s);
    if (!comparison_is_by_wall(comparison) &&
        g_str_equal(comparison_basis(comparison)->name, metric->name))
        return NULL;
    if (measure_is_time(metric))
        return lacks_wall ? "in functions" : NULL;
    return metric->label;
}

#define OF_SIDE(member) .offset = offsetof(struct side, member)
#define SECONDS(member) OF_SIDE(member), .unit = UNIT_SECONDS

GArray *side_columns(const struct comparison *comparison)
{
    const struct totals *basis = comparison_basis(comparison);
    bool is_by_wall = comparison_is_by_wall(comparison);
    const struct side_column columns[] = {
        { .key = "by_total",
          .heading = is_by_wall ? NULL : basis->label,
          OF_SIDE(mean_total),
          .unit = basis->unit,
          .is_main = !is_by_wall },
        { .key = "wall", .heading = "real", SECONDS(wall_s), .is_main = is_by_wall },
        { .key = "wall_stddev", .heading = "deviation", SECONDS(wall_stddev_s), .is_spare = true },
        { .key = "wall_min", .heading = "least", SECONDS(wall_min_s), .is_detail = true },
        { .key = "wall_max", .heading = "most", SECONDS(wall_max_s), .is_detail = true },
        { .key = "user", .heading = "user", SECONDS(user_s) },
        { .key = "system", .heading = "system", SECONDS(system_s) },
        { .key = "gpu", .heading = "GPU", SECONDS(gpu_s) },
        { .key = "total",
          .heading = heading_of_metric(comparison),
          OF_SIDE(spent),
          .unit = comparison->unit },
        { .key = "peak_bytes",
          .heading = g_str_equal(basis->name, TOTAL_MAX_RSS) ? NULL : "peak",
          OF_SIDE(peak_bytes),
          .unit = UNIT_BYTES,
          .is_spare = true },
    };
    return g_array_append_vals(g_array_new(false, false, sizeof *columns), columns,
                               G_N_ELEMENTS(columns));
}
