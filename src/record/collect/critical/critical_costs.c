#include "record/collect/critical/critical_costs.h"

#include "record/clock.h"
#include "record/collect/offcpu/wait_type.h"

#include <math.h>

/* One thread's part of the path. */
struct stay {
    double elapsed_s, sampled_s, held_s, guessed_s;
    double running_s; /* The part of sampled_s that was on a CPU. */
    bool spins;       /* Its own costs do not tell that from computing. */
    bool is_whole_life;
    double scale, unsampled_s;
};

struct sums {
    struct stay *stays; /* By row. */
    GArray *samples;    /* Of struct cost, without a measure. */
};

static void add_up(const struct path_store *store, path_id path, const int32_t *rows,
                   struct sums *sums)
{
    for (; path != PATH_EMPTY; path = path_last(store, path)->before) {
        const struct path_step *step = path_last(store, path);
        int32_t row = rows[step->thread];
        if (row == PROFILE_NONE)
            continue;
        struct stay *stay = &sums->stays[row];
        double seconds = clock_seconds(step->weight_ns);
        if (step->kind == STEP_ELAPSED) {
            stay->elapsed_s += seconds;
            stay->guessed_s += step->is_guessed ? seconds : 0;
        } else if (step->kind == STEP_HELD) {
            stay->held_s += seconds;
        } else {
            stay->sampled_s += seconds;
            stay->running_s += step->kind == SLICE_RUNNING ? seconds : 0;
            stay->spins |= step->kind == SLICE_SPINNING;
            profile_add(sums->samples, &(struct cost){ .thread = row,
                                                       .node = (int32_t)step->node,
                                                       .wait = step->wait,
                                                       .value = seconds,
                                                       .samples = step->kind != SLICE_RUNNABLE });
        }
    }
}

/* Returns what samples of this sum are multiplied by. They are scaled up by at most three standard
 * errors, and the rest is unsampled. */
static double scale_of(double sampled_s, double elapsed_s, double sample_s)
{
    double slack_s = 3 * sqrt(sampled_s * sample_s) + 2 * sample_s + elapsed_s / 25;
    if (sampled_s <= 0)
        return 0;
    return elapsed_s <= sampled_s + slack_s ? elapsed_s / sampled_s : 1;
}

/* Threads with too few samples to be scaled by themselves are scaled together. */
static void fit_samples(struct stay *stays, const GArray *threads, double sample_s)
{
    enum { LEAST_SAMPLES = 20 };
    double pooled_elapsed_s = 0, pooled_sampled_s = 0, pooled_lack_s = 0;
    for (guint i = 0; i < threads->len; i++) {
        struct stay *stay = &stays[i];
        double wall_s = PROFILE_ROW(threads, thread, i)->wall_s;
        stay->elapsed_s = fmax(stay->elapsed_s - stay->held_s, 0);
        stay->is_whole_life = !stay->spins && stay->elapsed_s > 0 && wall_s > 0 &&
                              fabs(stay->elapsed_s - wall_s) <= wall_s / 100 + 0.0002;
        if (stay->is_whole_life) {
            stay->scale = stay->elapsed_s / wall_s;
        } else if (stay->elapsed_s >= LEAST_SAMPLES * sample_s) {
            stay->scale = scale_of(stay->sampled_s, stay->elapsed_s, sample_s);
            stay->unsampled_s = stay->elapsed_s - stay->scale * stay->sampled_s;
        } else {
            stay->scale = NAN;
            pooled_elapsed_s += stay->elapsed_s;
            pooled_sampled_s += stay->sampled_s;
            pooled_lack_s += fmax(stay->elapsed_s - stay->sampled_s, 0);
        }
    }
    double scale = scale_of(pooled_sampled_s, pooled_elapsed_s, sample_s);
    double unsampled_s = pooled_elapsed_s - scale * pooled_sampled_s;
    for (struct stay *stay = stays; stay < stays + threads->len; stay++) {
        if (!isnan(stay->scale))
            continue;
        stay->scale = scale;
        if (pooled_lack_s > 0)
            stay->unsampled_s =
                unsampled_s * fmax(stay->elapsed_s - stay->sampled_s, 0) / pooled_lack_s;
    }
}

static void copy_own_costs(const struct stay *stays, struct raw_profile *raw, GArray *costs)
{
    int32_t runnable = profile_measure(raw->rows, MEASURE_RUNNABLE);
    int32_t blocked = profile_measure(raw->rows, MEASURE_BLOCKED);
    for (guint i = 0; i < raw->rows->costs->len; i++) {
        struct cost cost = *PROFILE_ROW(raw->rows->costs, cost, i);
        if (!stays[cost.thread].is_whole_life ||
            (cost.measure != RAW_MEASURE_CPU && cost.measure != runnable &&
             cost.measure != blocked))
            continue;
        cost.wait = cost.measure == runnable ? wait_type_for_core() : cost.wait;
        cost.value *= stays[cost.thread].scale;
        profile_add(costs, &cost);
    }
}

static void add_marker(GArray *costs, struct cost cost, struct recording *recording, uint32_t site)
{
    const double rounding_s = 1e-9;
    cost.node = (int32_t)calltree_child(&recording->tree, NO_NODE, site);
    if (cost.value > rounding_s)
        profile_add(costs, &cost);
}

static int compare_threads(const void *first, const void *second)
{
    return ((const struct cost *)first)->thread - ((const struct cost *)second)->thread;
}

void critical_costs_append(const struct path_store *store, path_id path, const int32_t *rows,
                           double wall_s, struct recording *recording, struct raw_profile *raw)
{
    const GArray *threads = raw->rows->threads;
    g_autofree struct stay *stays = g_new0(struct stay, threads->len);
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct cost));
    add_up(store, path, rows, &(struct sums){ stays, samples });
    int64_t sample_ns = MAX(MAX(recording->sample_period_ns, 4 * NS_PER_MS), store->threshold_ns);
    fit_samples(stays, threads, clock_seconds(sample_ns));

    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(struct cost));
    copy_own_costs(stays, raw, costs);
    for (guint i = 0; i < samples->len; i++) {
        struct cost *sample = PROFILE_ROW(samples, cost, i);
        struct stay *stay = &stays[sample->thread];
        if (stay->is_whole_life || stay->scale == 0)
            continue;
        sample->value *= stay->scale;
        /* However few its samples are, a thread cannot have computed for more than its CPU time. */
        double most =
            PROFILE_ROW(threads, thread, sample->thread)->cpu_s / (stay->running_s * stay->scale);
        if (sample->wait == PROFILE_NONE && most < 1 && stay->elapsed_s >= sample->value) {
            stay->unsampled_s += sample->value * (1 - most);
            sample->value *= most;
        }
        profile_add(costs, sample);
    }
    for (int32_t i = 0; i < (int32_t)threads->len; i++) {
        add_marker(costs,
                   (struct cost){
                       .thread = i, .wait = wait_type_unknown(), .value = stays[i].unsampled_s },
                   recording, SITE_UNSAMPLED);
        /* The first program's waits for tare are not part of the wall time. */
        if (PROFILE_ROW(threads, thread, i)->process != 0)
            add_marker(costs,
                       (struct cost){
                           .thread = i, .wait = wait_type_for_tare(), .value = stays[i].held_s },
                       recording, SITE_TARE);
    }

    double sum_s = 0;
    for (guint i = 0; i < costs->len; i++)
        sum_s += PROFILE_ROW(costs, cost, i)->value;
    if (!(sum_s > 0 && wall_s > 0))
        return;
    int32_t critical = profile_measure(raw->rows, MEASURE_CRITICAL);
    g_array_sort(costs, compare_threads);
    for (guint i = 0; i < costs->len; i++) {
        PROFILE_ROW(costs, cost, i)->measure = critical;
        PROFILE_ROW(costs, cost, i)->value *= wall_s / sum_s;
    }
    g_array_append_vals(raw->rows->costs, costs->data, costs->len);
    for (int32_t i = 0; i < (int32_t)threads->len; i++)
        if (stays[i].guessed_s > 0)
            add_marker(raw->rows->costs,
                       (struct cost){ .thread = i,
                                      .measure = profile_measure(raw->rows, MEASURE_GUESSED),
                                      .wait = PROFILE_NONE,
                                      .value = stays[i].guessed_s * wall_s / sum_s },
                       recording, SITE_UNSAMPLED);
}
