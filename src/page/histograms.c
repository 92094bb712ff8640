/* Packs a histogram of single calls for each timed function, zone and piece of GPU work. The bins
 * are on a logarithmic scale from the shortest call to the longest. */
#include "analysis/calls/timed.h"
#include "analysis/events/gpu.h"
#include "analysis/events/zones.h"
#include "page/parts.h"

enum { BINS = 40 };
static const double SHORTEST_S = 1e-9;

struct histogram {
    struct spread spread;
    double low_s, high_s, bins[BINS];
    bool is_ambiguous; /* Several rows have its name. */
};

static GHashTable *histograms_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void add_histogram(GHashTable *histograms, const void *id, struct spread spread)
{
    if (!(spread.n > 0) || isnan(spread.p50))
        return;
    double low_s = fmax(spread.min, SHORTEST_S);
    struct histogram histogram = { spread, low_s, fmax(spread.max, low_s * 1.01),
                                   .is_ambiguous = g_hash_table_contains(histograms, id) };
    g_hash_table_insert(histograms, (void *)id, g_memdup2(&histogram, sizeof histogram));
}

static double position_of(const struct histogram *histogram, double seconds)
{
    double ratio = fmin(fmax(seconds, histogram->low_s), histogram->high_s) / histogram->low_s;
    /* Dividing first keeps rounding from carrying the longest call beyond the last bin. */
    return BINS * (log(ratio) / log(histogram->high_s / histogram->low_s));
}

/* Divides a bucket among the bins that it overlaps. Otherwise a smooth distribution would look like
 * a comb. */
static void add_bucket(GHashTable *histograms, const void *id, const struct bucket *bucket)
{
    struct histogram *histogram = g_hash_table_lookup(histograms, id);
    if (!histogram)
        return;
    double from = position_of(histogram, bucket->low_s),
           to = position_of(histogram, bucket->high_s);
    int first = MIN((int)from, BINS - 1);
    if (to <= first + 1) {
        histogram->bins[first] += (double)bucket->n;
        return;
    }
    for (int i = first; i < MIN(to, BINS); i++)
        histogram->bins[i] += (double)bucket->n * (fmin(to, i + 1) - fmax(from, i)) / (to - from);
}

static json_t *describe(const struct histogram *histogram)
{
    const struct spread *spread = &histogram->spread;
    json_t *bins = json_array();
    double sum = 0;
    for (int i = 0; i < BINS; i++) { /* Rounded so that they still add up. */
        json_array_append_new(bins, nullable_real(round(sum + histogram->bins[i]) - round(sum)));
        sum += histogram->bins[i];
    }
    return json_pack("{so so so so so so so so so}", "n", nullable_real(spread->n), "mean",
                     nullable_real(spread->mean), "min", nullable_real(spread->min), "p50",
                     nullable_real(spread->p50), "p99", nullable_real(spread->p99), "max",
                     nullable_real(spread->max), "low", nullable_real(histogram->low_s), "high",
                     nullable_real(histogram->high_s), "bins", bins);
}

/* The histograms are keyed by name if `by_name`, and otherwise by function index. */
static json_t *describe_all(GHashTable *histograms, bool by_name)
{
    json_t *all = json_object();
    GHashTableIter each;
    g_hash_table_iter_init(&each, histograms);
    for (void *id, *value; g_hash_table_iter_next(&each, &id, &value);) {
        if (((const struct histogram *)value)->is_ambiguous)
            continue;
        g_autofree char *key =
            by_name ? text_escape(id) : g_strdup_printf("%d", GPOINTER_TO_INT(id));
        json_object_set_new(all, key, describe(value));
    }
    return all;
}

static json_t *of_functions(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autoptr(GHashTable) histograms = histograms_new();
    g_autofree struct spread *spreads = timed_spreads(scope);
    for (guint i = 0; i < profile->functions->len; i++)
        add_histogram(histograms, GINT_TO_POINTER(i), spreads[i]);
    for (guint i = 0; i < profile->buckets->len; i++) {
        const struct bucket *bucket = PROFILE_ROW(profile->buckets, bucket, i);
        const struct timing *timing = PROFILE_ROW(profile->timings, timing, bucket->timing);
        if (scope->count_weights[timing->thread] > 0)
            add_bucket(histograms, GINT_TO_POINTER(timing->function), bucket);
    }
    return describe_all(histograms, false);
}

static json_t *of_zones(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autoptr(GHashTable) histograms = histograms_new();
    g_autoptr(GArray) rows = zone_rows(scope);
    for (guint i = 0; i < rows->len; i++)
        add_histogram(histograms, PROFILE_ROW(rows, zone_row, i)->name,
                      PROFILE_ROW(rows, zone_row, i)->per_call);
    for (guint i = 0; i < profile->zone_buckets->len; i++) {
        const struct bucket *bucket = PROFILE_ROW(profile->zone_buckets, bucket, i);
        const struct zone_time *time = PROFILE_ROW(profile->zone_times, zone_time, bucket->timing);
        if (scope->time_weights[time->thread] > 0)
            add_bucket(histograms, PROFILE_ROW(profile->zones, zone, time->zone)->name, bucket);
    }
    return describe_all(histograms, true);
}

static json_t *of_gpu_work(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    g_autoptr(GHashTable) histograms = histograms_new();
    g_autoptr(GArray) rows = gpu_rows(scope);
    for (guint i = 0; i < rows->len; i++)
        add_histogram(histograms, PROFILE_ROW(rows, gpu_row, i)->name,
                      PROFILE_ROW(rows, gpu_row, i)->per_call);
    for (guint i = 0; i < profile->gpu_buckets->len; i++) {
        const struct bucket *bucket = PROFILE_ROW(profile->gpu_buckets, bucket, i);
        const struct gpu_activity *work =
            PROFILE_ROW(profile->gpu_activities, gpu_activity, bucket->timing);
        if (scope->time_weights[work->thread] > 0 && work->device != PROFILE_NONE)
            add_bucket(histograms, work->name, bucket);
    }
    return describe_all(histograms, true);
}

void histograms_pack(struct archive *archive, const struct scope *scope)
{
    archive_set(archive, "histograms",
                json_pack("{so so so}", "timed", of_functions(scope), "zones", of_zones(scope),
                          "gpu", of_gpu_work(scope)));
}
