#include "analysis/changes.h"

#include "analysis/overview.h"
#include "analysis/tally.h"

#include <math.h>

/* Every test makes the others stricter, so rows too small to explain anything get none. */
static const double TESTED_FROM = 0.005; /* Of their topic's sum. */
/* If so many samples were due on a side, chance leaves it with none once in 20,000 times. */
static const double TELLING_SAMPLES = 10;

struct joiner {
    const struct dossier *before, *after;
    bool is_paired;
    enum topic topic;
    double least_tested;
    GArray *changes;
    GArray *chances; /* One for each change, or NAN. */
};

/* What stands for a row that only the other side has. */
static struct series absent(const struct dossier *dossier, enum topic topic,
                            const struct dossier *other, const struct series *theirs)
{
    bool is_known =
        topic == TOPIC_FUNCTIONS
            ? !isnan(theirs->calls) &&
                  dossier_would_count(dossier, site_module(other->side->profile, &theirs->site))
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
    /* Nearly every program runs a library's functions, if too briefly for a sample. */
    return !site_is_system(other->profile, &theirs->site) &&
           theirs->samples * fmin((double)side->runs / other->runs, 1) >= TELLING_SAMPLES;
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

/* Noise grows with the amount, so the test is on logarithms, with an offset that allows for 0. */
static double chance_of(const struct joiner *joiner, const struct series *before,
                        const struct series *after)
{
    double larger = fmax(before->mean, after->mean);
    if (larger <= joiner->least_tested || larger <= 0)
        return NAN;
    int32_t a_runs = joiner->before->side->runs, b_runs = joiner->after->side->runs;
    double samples = before->samples + after->samples;
    double step = samples > 0 ? (before->mean * a_runs + after->mean * b_runs) / samples : 0;
    double offset = fmax(step, larger / 10);
    g_autofree double *a = logarithms(before, a_runs, offset);
    g_autofree double *b = logarithms(after, b_runs, offset);
    struct estimate estimate =
        estimate_difference((struct measurements){ a, a_runs }, (struct measurements){ b, b_runs },
                            joiner->is_paired, step / (offset + (before->mean + after->mean) / 2));
    double chance = estimate_chance(estimate);
    /* The row shows means, which an outlier may turn against what most runs say. */
    return !isnan(chance) && estimate.value * (after->mean - before->mean) <= 0 ? 1 : chance;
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
        model->site,
        before->mean,
        after->mean,
        before->calls,
        after->calls,
        .presence = presence_of(joiner, before, after),
        model->wait,
        before->idle + after->idle > (before->mean + after->mean) / 2,
    };
    double chance = chance_of(joiner, before, after);
    g_array_append_val(joiner->changes, change);
    g_array_append_val(joiner->chances, chance);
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
    enum topic topic = joiner->topic;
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
    return order ? order : g_strcmp0(a->site.file, b->site.file);
}

static double threshold_of(const GArray *chances, double risk)
{
    g_autofree double *tested = g_new(double, chances->len);
    int32_t count = 0;
    for (guint i = 0; i < chances->len; i++)
        if (!isnan(g_array_index(chances, double, i)))
            tested[count++] = g_array_index(chances, double, i);
    return statistics_threshold(tested, count, risk);
}

void changes_find(const struct dossier *before, const struct dossier *after, bool is_paired,
                  double risk, GArray *changes[TOPIC_COUNT])
{
    g_autoptr(GArray) chances = g_array_new(false, false, sizeof(double));
    struct joiner joiner = { before, after, is_paired, .chances = chances };
    /* Another tool's silence about waits, kernels and zones does not mean that there were none. */
    bool is_foreign =
        overview_of(before->side->profile).origin || overview_of(after->side->profile).origin;
    for (joiner.topic = 0; joiner.topic < TOPIC_COUNT; joiner.topic++) {
        joiner.changes = changes[joiner.topic] = g_array_new(false, false, sizeof(struct change));
        if (!isnan(before->side->spent + after->side->spent) &&
            (joiner.topic == TOPIC_FUNCTIONS || !is_foreign))
            join_topic(&joiner);
    }
    double threshold = threshold_of(chances, risk);
    guint next = 0;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        for (guint i = 0; i < changes[topic]->len; i++)
            PROFILE_ROW(changes[topic], change, i)->is_significant =
                g_array_index(chances, double, next++) <= threshold;
        g_array_sort(changes[topic], compare_changes);
    }
}
