#include "analysis/compare/changes.h"

#include "analysis/aggregate.h"
#include "analysis/stats/t_test.h"

#include <math.h>

/* Each extra test makes Holm's correction stricter, so rows too small to matter are not tested. */
static const double TESTED_FROM = 0.005; /* A share of their topic's sum. */
/* If this many samples are expected, the probability of seeing none is about 1 in 20,000. */
static const double CONCLUSIVE_SAMPLES = 10;

struct joiner {
    const struct side_metrics *before, *after;
    bool is_paired;
    enum change_topic topic;
    double least_tested;
    GArray *changes;
    GArray *p_values; /* One for each change, or NAN. */
};

/* Returns an empty series for a row that only the other side has. Its calls are 0 if this side
 * would have counted them, and unknown otherwise. */
static struct series absent(const struct side_metrics *metrics, enum change_topic topic,
                            const struct side_metrics *other, const struct series *theirs)
{
    bool is_known = topic == TOPIC_FUNCTIONS
                        ? !isnan(theirs->calls) &&
                              side_metrics_would_count(
                                  metrics, location_module(other->side->profile, &theirs->location))
                        : topic != TOPIC_WAITS;
    return (struct series){ .calls = is_known ? 0 : NAN };
}

static bool has_run(const struct series *series)
{
    return series->mean != 0 || series->calls > 0;
}

static bool surely_lacks(const struct side *side, const struct series *ours,
                         const struct side *other, const struct series *theirs)
{
    if (has_run(ours) || ours->was_seen)
        return false;
    if (ours->calls == 0 || (theirs->is_exact && theirs->mean > 0))
        return true;
    /* Nearly every program runs a system library's functions, if too briefly to be sampled, so
     * their absence proves nothing. */
    return !location_is_system(other->profile, &theirs->location) &&
           theirs->samples * fmin((double)side->runs / other->runs, 1) >= CONCLUSIVE_SAMPLES;
}

static enum presence presence_of(const struct joiner *joiner, const struct series *before,
                                 const struct series *after)
{
    const struct side *a = joiner->before->side, *b = joiner->after->side;
    if (surely_lacks(a, before, b, after))
        return before->was_inlined ? PRESENCE_WAS_INLINED : PRESENCE_NEW;
    if (surely_lacks(b, after, a, before))
        return after->was_inlined ? PRESENCE_NOW_INLINED : PRESENCE_VANISHED;
    return PRESENCE_BOTH;
}

static double *logarithms(const struct series *series, int32_t runs, double offset)
{
    double *values = g_new(double, runs);
    for (int32_t i = 0; i < runs; i++)
        values[i] = log(offset + (series->amounts ? fmax(series->amounts[i], 0) : 0));
    return values;
}

/* Noise grows with the amount, so the test uses logarithms. An offset is added first, because an
 * amount may be 0. */
static double p_value_of(const struct joiner *joiner, const struct series *before,
                         const struct series *after)
{
    double larger = fmax(before->mean, after->mean);
    if (larger <= joiner->least_tested || larger <= 0)
        return NAN;
    int32_t a_runs = side_runs(joiner->before->side, joiner->topic);
    int32_t b_runs = side_runs(joiner->after->side, joiner->topic);
    double samples = before->samples + after->samples;
    double step = samples > 0 ? (before->mean * a_runs + after->mean * b_runs) / samples : 0;
    double offset = fmax(step, larger / 10);
    g_autofree double *a = logarithms(before, a_runs, offset);
    g_autofree double *b = logarithms(after, b_runs, offset);
    struct estimate estimate = t_test_difference(
        (struct measurements){ a, a_runs }, (struct measurements){ b, b_runs },
        joiner->is_paired && a_runs == b_runs, step / (offset + (before->mean + after->mean) / 2));
    double p_value = t_test_p_value(estimate);
    /* The row shows plain means. If an outlier makes those differ in the opposite direction from
     * the trimmed means, the row is not significant. */
    return !isnan(p_value) && estimate.value * (after->mean - before->mean) <= 0 ? 1 : p_value;
}

static void join(struct joiner *joiner, const struct series *before, const struct series *after)
{
    if (!has_run(before) && !has_run(after))
        return;
    bool is_later = has_run(after) || after->was_seen;
    const struct series *model = is_later ? after : before;
    struct change change = {
        model->name,
        model->kind,
        (is_later ? joiner->after : joiner->before)->side->profile,
        model->location,
        before->mean,
        after->mean,
        before->calls,
        after->calls,
        .presence = presence_of(joiner, before, after),
        model->wait,
        before->idle + after->idle > (before->mean + after->mean) / 2,
    };
    double p_value = p_value_of(joiner, before, after);
    g_array_append_val(joiner->changes, change);
    g_array_append_val(joiner->p_values, p_value);
}

static double sum_of(GHashTable *table)
{
    g_autoptr(GList) all = g_hash_table_get_values(table);
    double sum = 0;
    for (const GList *at = all; at; at = at->next)
        sum += ((const struct series *)at->data)->mean;
    return sum;
}

static void join_topic(struct joiner *joiner)
{
    enum change_topic topic = joiner->topic;
    GHashTable *before = joiner->before->topics[topic], *after = joiner->after->topics[topic];
    joiner->least_tested = TESTED_FROM * fmax(sum_of(before), sum_of(after));
    GHashTableIter iterator;
    void *key = NULL, *series = NULL;
    for (g_hash_table_iter_init(&iterator, before);
         g_hash_table_iter_next(&iterator, &key, &series);) {
        const struct series *later = g_hash_table_lookup(after, key);
        struct series none = later ? *later : absent(joiner->after, topic, joiner->before, series);
        join(joiner, series, &none);
    }
    for (g_hash_table_iter_init(&iterator, after);
         g_hash_table_iter_next(&iterator, &key, &series);) {
        if (g_hash_table_contains(before, key))
            continue;
        struct series none = absent(joiner->before, topic, joiner->after, series);
        join(joiner, &none, series);
    }
}

static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    int order =
        compare_heaviest(fabs(a->after - a->before), fabs(a->calls_after - a->calls_before),
                         fabs(b->after - b->before), fabs(b->calls_after - b->calls_before));
    order = order ? order : g_strcmp0(a->name, b->name);
    order = order ? order : g_strcmp0(a->kind, b->kind);
    return order ? order : g_strcmp0(a->location.file, b->location.file);
}

static double threshold_of(const GArray *p_values, double alpha)
{
    g_autofree double *tested = g_new(double, p_values->len);
    int32_t count = 0;
    for (guint i = 0; i < p_values->len; i++)
        if (!isnan(g_array_index(p_values, double, i)))
            tested[count++] = g_array_index(p_values, double, i);
    return t_test_holm_threshold(tested, count, alpha);
}

void changes_find(const struct side_metrics *before, const struct side_metrics *after,
                  bool is_paired, double alpha, GArray *changes[TOPIC_COUNT])
{
    g_autoptr(GArray) p_values = g_array_new(false, false, sizeof(double));
    struct joiner joiner = { before, after, is_paired, .p_values = p_values };
    /* Other tools do not record waits, GPU work or zones, so their absence there means nothing. */
    bool has_all_topics =
        measures_divide_wall(before->side->profile) && measures_divide_wall(after->side->profile);
    for (joiner.topic = 0; joiner.topic < TOPIC_COUNT; joiner.topic++) {
        joiner.changes = changes[joiner.topic] = g_array_new(false, false, sizeof(struct change));
        if (!isnan(before->side->spent + after->side->spent) &&
            (joiner.topic == TOPIC_FUNCTIONS || has_all_topics))
            join_topic(&joiner);
    }
    double threshold = threshold_of(p_values, alpha);
    guint next = 0;
    for (enum change_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        for (guint i = 0; i < changes[topic]->len; i++)
            PROFILE_ROW(changes[topic], change, i)->is_significant =
                g_array_index(p_values, double, next++) <= threshold;
        g_array_sort(changes[topic], compare_changes);
    }
}
