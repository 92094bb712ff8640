#include "analysis/events/zones.h"

#include <math.h>

static struct location location_of(const struct zone *zone)
{
    return (struct location){ PROFILE_NONE, zone->line, zone->file };
}

static struct spread *zone_spreads(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    struct spreads *spreads = spreads_new((int32_t)profile->zones->len);
    for (unsigned i = 0; i < profile->zone_times->len; i++) {
        const struct zone_time *time = PROFILE_ROW(profile->zone_times, zone_time, i);
        if (scope->time_weights[time->thread] > 0)
            spreads_add(spreads, time->zone, SPREAD_OF(time));
    }
    for (unsigned i = 0; i < profile->zone_buckets->len; i++) {
        const struct bucket *bucket = PROFILE_ROW(profile->zone_buckets, bucket, i);
        const struct zone_time *time = PROFILE_ROW(profile->zone_times, zone_time, bucket->timing);
        if (scope->time_weights[time->thread] > 0)
            spreads_add_bucket(spreads, time->zone, bucket->low_s, bucket->high_s,
                               (double)bucket->n);
    }
    return spreads_finish(spreads);
}

static int compare_rows(const void *first, const void *second)
{
    const struct zone_row *a = first, *b = second;
    return compare_heaviest(a->total, a->calls, b->total, b->calls);
}

GArray *zone_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autofree struct spread *spreads = zone_spreads(scope);
    g_autofree struct zone_row *sums = g_new0(struct zone_row, profile->zones->len);
    for (unsigned i = 0; i < profile->zone_times->len; i++) {
        const struct zone_time *time = PROFILE_ROW(profile->zone_times, zone_time, i);
        double weight = scope->time_weights[time->thread];
        struct zone_row *row = &sums[time->zone];
        row->calls += weight * (double)time->calls;
        row->self += weight * time->self_s;
        row->total += weight * time->total_s;
        row->unfinished += weight * (double)(time->calls - time->n);
        row->displaced += weight * (double)time->displaced;
        row->too_short |=
            weight > 0 && spread_is_too_short(&spreads[time->zone], time->clock_cost_s);
    }
    GArray *rows = g_array_new(false, false, sizeof(struct zone_row));
    for (unsigned i = 0; i < profile->zones->len; i++) {
        const struct zone *zone = PROFILE_ROW(profile->zones, zone, i);
        struct zone_row *row = &sums[i];
        row->location = location_of(zone);
        row->name = zone->name;
        row->group = zone->group;
        row->per_call = spreads[i];
        /* Calls may end on the chosen threads, or in the window, without having begun there. */
        row->unfinished = row->unfinished > 1e-6 ? row->unfinished : 0;
        if (row->calls > 0 || row->total > 0)
            profile_add(rows, row);
    }
    g_array_sort(rows, compare_rows);
    for (unsigned i = 0; i < rows->len; i++) {
        struct zone_row *row = &g_array_index(rows, struct zone_row, i);
        if (row->total == 0 && row->unfinished == row->calls)
            row->total = row->self = NAN; /* Every call was abandoned. */
    }
    return rows;
}

GArray *zone_tree_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    int32_t count = (int32_t)profile->zone_paths->len;
    g_autofree struct zone_tree_row *sums = g_new0(struct zone_tree_row, count);
    double whole = 0;
    for (unsigned i = 0; i < profile->zone_costs->len; i++) {
        const struct zone_cost *cost = PROFILE_ROW(profile->zone_costs, zone_cost, i);
        double weight = scope->time_weights[cost->thread];
        sums[cost->path].calls += weight * (double)cost->calls;
        sums[cost->path].tree.aggregate.self += weight * cost->self_s;
        sums[cost->path].tree.aggregate.total += weight * cost->total_s;
        whole += weight * cost->self_s;
    }
    g_autofree bool *is_live = g_new0(bool, count);
    for (int32_t i = count - 1; i >= 0; i--) {
        int32_t parent = PROFILE_ROW(profile->zone_paths, zone_path, i)->parent;
        is_live[i] |= sums[i].calls > 0 || sums[i].tree.aggregate.total > 0;
        if (is_live[i] && parent != PROFILE_NONE)
            is_live[parent] = true;
    }

    GArray *rows = g_array_new(false, false, sizeof(struct zone_tree_row));
    g_autofree int32_t *row_of = g_new0(int32_t, count);
    for (int32_t i = 0; i < count; i++) {
        const struct zone_path *path = PROFILE_ROW(profile->zone_paths, zone_path, i);
        const struct zone *zone = PROFILE_ROW(profile->zones, zone, path->zone);
        struct zone_tree_row *row = &sums[i];
        bool is_root = path->parent == PROFILE_NONE;
        row->name = zone->name;
        row->group = zone->group;
        row->tree.location = location_of(zone);
        row->tree.aggregate.share = row->tree.aggregate.total / whole;
        row->tree.parent = is_root ? PROFILE_NONE : row_of[path->parent];
        row->tree.depth = is_root ? 0 : sums[path->parent].tree.depth + 1;
        if (is_live[i])
            row_of[i] = profile_add(rows, row);
    }
    return rows;
}
