#include "analysis/calls/timed.h"

#include "analysis/aggregate.h"
#include "analysis/calls/calls.h"
#include "analysis/overview.h"

struct spread *timed_spreads(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    struct spreads *spreads = spreads_new((int32_t)profile->functions->len);
    for (unsigned i = 0; i < profile->timings->len; i++) {
        const struct timing *timing = PROFILE_ROW(profile->timings, timing, i);
        if (scope->count_weights[timing->thread] > 0)
            spreads_add(spreads, timing->function, SPREAD_OF(timing));
    }
    for (unsigned i = 0; i < profile->buckets->len; i++) {
        const struct bucket *bucket = PROFILE_ROW(profile->buckets, bucket, i);
        const struct timing *timing = PROFILE_ROW(profile->timings, timing, bucket->timing);
        if (scope->count_weights[timing->thread] > 0)
            spreads_add_bucket(spreads, timing->function, bucket->low_s, bucket->high_s,
                               (double)bucket->n);
    }
    return spreads_finish(spreads);
}

static int compare_rows(const void *first, const void *second)
{
    const struct spread *a = &((const struct timed_row *)first)->per_call;
    const struct spread *b = &((const struct timed_row *)second)->per_call;
    return compare_descending(fmax(a->n * a->self_mean, 0), fmax(b->n * b->self_mean, 0));
}

GArray *timed_rows(const struct scope *scope)
{
    g_autofree struct spread *spreads = timed_spreads(scope);
    g_autofree double *calls = calls_received(scope);
    double divisor = calls_divisor(scope), clock_cost_s = overview_of(scope->profile).clock_cost_s;
    GArray *rows = g_array_new(false, false, sizeof(struct timed_row));
    for (int32_t i = 0; i < (int32_t)scope->profile->functions->len; i++) {
        if (isnan(spreads[i].n))
            continue;
        double untimed = round(calls[i] * divisor) - spreads[i].n;
        /* A call that began before a window and ended in it is timed, but not counted. */
        profile_add(rows, &(struct timed_row){
                              .location = location_of_function(scope->profile, i),
                              .per_call = spreads[i],
                              .untimed = untimed < 0 ? 0 : untimed,
                              .too_short = spread_is_too_short(&spreads[i], clock_cost_s) });
    }
    g_array_sort(rows, compare_rows);
    return rows;
}
