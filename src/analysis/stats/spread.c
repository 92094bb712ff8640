#include "analysis/stats/spread.h"

struct point {
    int32_t number;
    double middle, n;
};

struct spreads {
    struct spread *all;
    GArray *points;
};

struct spreads *spreads_new(int32_t count)
{
    struct spreads spreads = { g_new(struct spread, count),
                               g_array_new(false, false, sizeof(struct point)) };
    for (int32_t i = 0; i < count; i++)
        spreads.all[i] = SPREAD_UNKNOWN;
    return g_memdup2(&spreads, sizeof spreads);
}

/* Combines two means and deviations, where `weight` is the part's share of the observations. It
 * works from the difference of the means, because sums of squares would lose a small deviation
 * next to a large mean. */
static void pool(double *mean, double *stddev, double part_mean, double part_stddev, double weight)
{
    double gap = part_mean - *mean, rest = 1 - weight;
    *mean += weight * gap;
    *stddev = sqrt(rest * *stddev * *stddev + weight * part_stddev * part_stddev +
                   rest * weight * gap * gap);
}

void spreads_add(struct spreads *spreads, int32_t number, struct spread part)
{
    struct spread *whole = &spreads->all[number];
    if (!(part.n > 0))
        return;
    if (isnan(whole->n)) {
        *whole = part;
        whole->p50 = whole->p99 = NAN;
        return;
    }
    whole->n += part.n;
    double weight = part.n / whole->n;
    pool(&whole->mean, &whole->stddev, part.mean, part.stddev, weight);
    pool(&whole->self_mean, &whole->self_stddev, part.self_mean, part.self_stddev, weight);
    if (isnan(part.min) || part.min < whole->min)
        whole->min = part.min;
    if (isnan(part.max) || part.max > whole->max)
        whole->max = part.max;
}

void spreads_add_bucket(struct spreads *spreads, int32_t number, double low, double high, double n)
{
    struct point point = { number, (low + high) / 2, n };
    g_array_append_val(spreads->points, point);
}

static int compare_points(const void *first, const void *second)
{
    const struct point *a = first, *b = second;
    if (a->number != b->number)
        return a->number - b->number;
    return (a->middle > b->middle) - (a->middle < b->middle);
}

/* Treating each observation as its bucket's middle moves any percentile by at most half a
 * bucket. */
static double percentile(const struct spread *spread, const struct point *point,
                         const struct point *last, int percent)
{
    double rank = ceil(spread->n * percent / 100);
    if (rank == spread->n && !isnan(spread->max))
        return spread->max;
    if (rank == 1 && !isnan(spread->min))
        return spread->min;
    for (; point < last && rank > point->n; point++)
        rank -= point->n;
    return fmax(fmin(point->middle, spread->max), spread->min);
}

struct spread *spreads_finish(struct spreads *spreads)
{
    g_autoptr(GArray) sorted = spreads->points;
    struct spread *all = spreads->all;
    g_free(spreads);
    g_array_sort(sorted, compare_points);
    const struct point *points = (const struct point *)sorted->data;
    for (unsigned first = 0, end = 0; first < sorted->len; first = end) {
        double n = 0;
        for (; end < sorted->len && points[end].number == points[first].number; end++)
            n += points[end].n;
        struct spread *spread = &all[points[first].number];
        if (n == spread->n) {
            spread->p50 = percentile(spread, &points[first], &points[end - 1], 50);
            spread->p99 = percentile(spread, &points[first], &points[end - 1], 99);
        }
    }
    return all;
}

/* The times still hold if enough calls are long, as in a recursion, for the error to be
 * negligible. */
bool spread_is_too_short(const struct spread *call, double clock_cost_s)
{
    return call->p50 < clock_cost_s && fmin(call->mean, call->p99) < 10 * clock_cost_s;
}
