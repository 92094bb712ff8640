#include "analysis/events/values.h"

#include "analysis/aggregate.h"

#include <string.h>

static int compare_quantities(const void *first, const void *second)
{
    const struct quantity_row *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->argument > b->argument) - (a->argument < b->argument);
}

static GArray *quantity_rows(const struct scope *scope, bool of_arguments)
{
    const struct profile *profile = scope->profile;
    struct spreads *parts = spreads_new((int32_t)profile->quantities->len);
    g_autofree double *left_out = g_new0(double, profile->quantities->len);
    for (unsigned i = 0; i < profile->observations->len; i++) {
        const struct observation *seen = PROFILE_ROW(profile->observations, observation, i);
        if (scope->time_weights[seen->thread] == 0)
            continue;
        spreads_add(parts, seen->quantity,
                    (struct spread){ .n = (double)seen->n,
                                     .mean = seen->mean,
                                     .stddev = seen->stddev,
                                     .min = seen->min,
                                     .max = seen->max,
                                     .p50 = NAN,
                                     .p99 = NAN,
                                     .self_mean = NAN,
                                     .self_stddev = NAN });
        left_out[seen->quantity] += (double)seen->left_out;
    }
    g_autofree struct spread *spreads = spreads_finish(parts);

    GArray *rows = g_array_new(false, false, sizeof(struct quantity_row));
    for (unsigned i = 0; i < profile->quantities->len; i++) {
        const struct quantity *quantity = PROFILE_ROW(profile->quantities, quantity, i);
        struct quantity_row row = { .location = { PROFILE_NONE, quantity->line, quantity->file },
                                    .name = quantity->name,
                                    .argument = quantity->argument,
                                    .is_address = quantity->is_address,
                                    .spread = quantity->is_address ? SPREAD_UNKNOWN : spreads[i],
                                    .left_out = left_out[i] };
        row.spread.n = fmax(spreads[i].n, 0);
        if ((row.argument != PROFILE_NONE) == of_arguments && row.spread.n + row.left_out > 0)
            profile_add(rows, &row);
    }
    g_array_sort(rows, compare_quantities);
    return rows;
}

GArray *value_rows(const struct scope *scope)
{
    return quantity_rows(scope, false);
}

GArray *argument_rows(const struct scope *scope)
{
    return quantity_rows(scope, true);
}

static int compare_probes(const void *first, const void *second)
{
    const struct probe_row *a = first, *b = second;
    int order = compare_descending(fmax(a->hits, -1), fmax(b->hits, -1));
    return order ? order : strcmp(a->name, b->name);
}

GArray *probe_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    GArray *rows = g_array_new(false, false, sizeof(struct probe_row));
    for (unsigned i = 0; i < profile->probes->len; i++) {
        const struct probe *probe = PROFILE_ROW(profile->probes, probe, i);
        profile_add(
            rows, &(struct probe_row){ probe->name, probe->missed, probe->is_recorded ? 0 : NAN });
    }
    for (unsigned i = 0; i < profile->probe_hits->len; i++) {
        const struct probe_hits *hits = PROFILE_ROW(profile->probe_hits, probe_hits, i);
        PROFILE_ROW(rows, probe_row, hits->probe)->hits +=
            scope->time_weights[hits->thread] * (double)hits->hits;
    }
    g_array_sort(rows, compare_probes);
    return rows;
}
