#include "analysis/waits/estimated_limits.h"

#include "analysis/aggregate.h"
#include "analysis/overview.h"
#include "analysis/ranks/mpi.h"
#include "analysis/waits/estimated_idleness.h"
#include "analysis/waits/wall_coverage.h"
#include "base/interner.h"

#include <math.h>

/* The fractions of the run that the first limit, and any other, must cover. */
static const double LEAST_FIRST_SHARE = 1.0 / 3, LEAST_SHARE = 0.2;
/* A thread computes throughout some waits if it does so for this fraction of the waiters' lives. */
static const double THROUGHOUT = 0.9;
/* Their lock is still a limit if that thread held it for this fraction of the waiting. */
static const double LEAST_HOLDING = 0.1;
/* One thread is named if it computes this many times as long as the mean thread. */
static const double STANDS_OUT = 1.5;

struct survey {
    const struct scope *scope;
    double wall_s;
    bool assumes_turns; /* Whether shares assume that the threads never overlapped. */
    uint8_t *idleness;
    /* The group of each cost, which is its lock or else its kind of wait. PROFILE_NONE for a cost
     * that cannot be a limit. */
    int32_t *groups;
    int32_t count; /* The number of groups. */
    /* Each thread's time in calls that wait for the GPU, whether they block or spin. */
    double *on_gpu_s;
    int32_t *mpi_calls;
    double *in_mpi_s; /* Each thread's time in calls of MPI. */
};

static void group_costs(struct survey *survey)
{
    const struct profile *profile = survey->scope->profile;
    g_autofree int32_t *responsible = location_find_responsible(profile);
    g_auto(Interner) locks = { 0 }, groups = { 0 };
    survey->groups = g_new(int32_t, profile->costs->len);
    for (struct spending s = scope_spending(survey->scope, MEASURE_BLOCKED); spending_next(&s);) {
        struct wait wait = wait_of(profile, s.cost);
        int32_t *group = &survey->groups[cost_index(profile, s.cost)];
        /* Locks without names are told apart by who waits. */
        uint64_t lock =
            wait.object ? (uintptr_t)wait.object
                        : (uint32_t)location_of_node(profile, responsible[s.cost->node]).function;
        if (!mpi_is_apart(survey->mpi_calls, s.cost->node) || idleness_is_in_doubt(&wait) ||
            idleness_is_idle(profile, survey->idleness, s.cost))
            *group = PROFILE_NONE;
        else
            *group = interner_row_of_pair(&groups, wait.kind,
                                          wait.kind == WAIT_LOCK ? interner_row(&locks, lock) : 0);
    }
    survey->count = (int32_t)groups.count;
}

static int32_t group_of(const struct survey *survey, const struct cost *cost)
{
    return survey->groups[cost_index(survey->scope->profile, cost)];
}

struct chosen_group {
    const struct survey *survey;
    int32_t group;
};

static bool is_in_group(const void *context, const struct cost *cost)
{
    const struct chosen_group *chosen = context;
    return group_of(chosen->survey, cost) == chosen->group;
}

static double share_of(const struct survey *survey, const struct wall_coverage *coverage)
{
    double covered_s = survey->assumes_turns ? wall_coverage_upper_bound_s(coverage)
                                             : wall_coverage_estimate_s(coverage);
    return fmin(covered_s / survey->wall_s, 1);
}

static struct limit_row row_for(const struct survey *survey, const char *kind,
                                const struct wall_coverage *coverage)
{
    struct limit_row row = limit_row_of_kind(kind);
    row.share = share_of(survey, coverage);
    row.threads = (int32_t)ceil(coverage->threads - 1e-6);
    row.own_share = coverage->seconds / coverage->lives_s;
    row.seconds = coverage->seconds;
    row.is_upper_bound = survey->assumes_turns;
    return row;
}

static struct limit_row limit_of_cpu(const struct survey *survey, struct wall_coverage *coverage)
{
    const struct scope *scope = survey->scope;
    struct wall_coverage queued = { 0 };
    for (int32_t i = 0; i < (int32_t)scope->profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(scope->profile->threads, thread, i);
        if (survey->idleness[i])
            continue;
        wall_coverage_add(coverage, scope, i,
                          fmin(thread->cpu_s + thread->runnable_s,
                               thread->wall_s - survey->on_gpu_s[i] - survey->in_mpi_s[i]));
        wall_coverage_add(&queued, scope, i, thread->runnable_s);
    }
    struct limit_row row = row_for(survey, MEASURE_CPU, coverage);
    row.runnable_share = fmin(queued.seconds / coverage->seconds, 1);
    if (row.threads > 1 && !survey->assumes_turns &&
        coverage->longest_s > STANDS_OUT * wall_coverage_estimate_s(coverage)) {
        const struct thread *thread =
            PROFILE_ROW(scope->profile->threads, thread, coverage->longest);
        row.share = fmin(coverage->longest_s / survey->wall_s, 1);
        row.threads = 1;
        row.thread = coverage->longest;
        row.runnable_share = fmin(thread->runnable_s / coverage->longest_s, 1);
    }
    return row;
}

static double *time_on_gpu(const struct profile *profile)
{
    double *seconds = g_new0(double, profile->threads->len);
    for (guint i = 0; i < profile->gpu_activities->len; i++) {
        const struct gpu_activity *call = PROFILE_ROW(profile->gpu_activities, gpu_activity, i);
        if (call->kind == GPU_KIND_WAIT && call->n > 0)
            seconds[call->thread] += (double)call->n * call->mean_s;
    }
    return seconds;
}

static struct limit_row limit_of_calls(const struct survey *survey, const char *kind,
                                       const double *seconds)
{
    const struct profile *profile = survey->scope->profile;
    struct wall_coverage coverage = { 0 };
    for (int32_t i = 0; i < (int32_t)profile->threads->len; i++)
        wall_coverage_add(&coverage, survey->scope, i, seconds[i]);
    return row_for(survey, kind, &coverage);
}

struct group {
    struct wall_coverage coverage;
    double held_s; /* The part of the waiting in which the busiest thread held the lock. */
};

struct share {
    int32_t group, thread;
    double seconds;
};

static struct group *sum_groups(const struct survey *survey, int32_t busiest)
{
    const struct scope *scope = survey->scope;
    struct group *groups = g_new0(struct group, survey->count);
    g_auto(Interner) pairs = { 0 };
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);) {
        int32_t group = group_of(survey, s.cost);
        if (group == PROFILE_NONE)
            continue;
        int32_t pair = interner_row_of_pair(&pairs, group, s.cost->thread);
        if (pair == (int32_t)shares->len)
            profile_add(shares, &(struct share){ group, s.cost->thread, 0 });
        PROFILE_ROW(shares, share, pair)->seconds += s.cost->value;
        struct wait wait = wait_of(scope->profile, s.cost);
        if (wait.holder == busiest && wait_is_for_held_lock(&wait))
            groups[group].held_s += s.cost->value;
    }
    /* Threads that waited only briefly are left out, since they would lower the mean. */
    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = PROFILE_ROW(shares, share, i);
        if (share->seconds >=
            PROFILE_ROW(scope->profile->threads, thread, share->thread)->wall_s / 50)
            wall_coverage_add(&groups[share->group].coverage, scope, share->thread, share->seconds);
    }
    return groups;
}

static struct limit_row limit_of_group(const struct survey *survey, int32_t group,
                                       const struct wall_coverage *coverage)
{
    struct wait_filter filter = { is_in_group, &(struct chosen_group){ survey, group } };
    g_autoptr(GArray) waits = wait_rows_if(survey->scope, filter);
    g_autoptr(GArray) holds = hold_rows_if(survey->scope, filter);
    const struct wait_row *wait = PROFILE_ROW(waits, wait_row, 0);
    struct limit_row row = row_for(survey, wait_kind_names[wait->kind], coverage);
    row.wait = *wait;
    row.location = wait->location;
    for (guint i = 0; i < holds->len && !row.hold.state; i++)
        if (PROFILE_ROW(holds, hold_row, i)->is_lock)
            row.hold = *PROFILE_ROW(holds, hold_row, i);
    return row;
}

static bool computes_throughout(const struct survey *survey, const struct wall_coverage *busy,
                                const struct wall_coverage *waiters)
{
    const struct thread *thread =
        PROFILE_ROW(survey->scope->profile->threads, thread, busy->longest);
    double beside_s = fmin(thread->start_s + thread->wall_s, waiters->last_s) -
                      fmax(thread->start_s, waiters->first_s);
    return beside_s * busy->longest_s / thread->wall_s >=
           THROUGHOUT * (waiters->last_s - waiters->first_s);
}

static void add_waits(GArray *rows, const struct survey *survey, const struct wall_coverage *busy)
{
    enum { MAX_LOCKS = 8 };
    g_autofree struct group *groups = sum_groups(survey, busy->longest);
    for (int32_t i = 0; i < survey->count && rows->len < MAX_LOCKS; i++) {
        const struct wall_coverage *coverage = &groups[i].coverage;
        if (share_of(survey, coverage) < LEAST_SHARE ||
            (computes_throughout(survey, busy, coverage) &&
             groups[i].held_s < LEAST_HOLDING * coverage->seconds))
            continue;
        struct limit_row row = limit_of_group(survey, i, coverage);
        profile_add(rows, &row);
    }
}

static int compare_rows(const void *first, const void *second)
{
    const struct limit_row *a = first, *b = second;
    return compare_descending(a->share, b->share);
}

static void add_limits(GArray *rows, const struct survey *survey, double least_first_share)
{
    struct wall_coverage busy = { 0 };
    struct limit_row gpu = limit_of_calls(survey, wait_kind_names[WAIT_GPU], survey->on_gpu_s);
    struct limit_row mpi = limit_of_calls(survey, LIMIT_MPI, survey->in_mpi_s);
    struct limit_row cpu = limit_of_cpu(survey, &busy);
    /* If one rank computes nearly all the time, the others are in MPI only to wait for it. */
    if (mpi.share >= LEAST_SHARE && cpu.share < 1 - LEAST_SHARE)
        profile_add(rows, &mpi);
    if (gpu.share >= LEAST_SHARE)
        profile_add(rows, &gpu);
    /* A device that runs on the CPU, as PoCL's does, would count a second time as CPU time. */
    if (cpu.share >= LEAST_SHARE && gpu.share + cpu.share < 1 + LEAST_SHARE)
        profile_add(rows, &cpu);
    add_waits(rows, survey, &busy);
    g_array_sort(rows, compare_rows);
    if (rows->len && PROFILE_ROW(rows, limit_row, 0)->share < least_first_share)
        g_array_set_size(rows, 0);
}

GArray *estimated_limit_rows(const struct scope *scope)
{
    GArray *rows = g_array_new(false, false, sizeof(struct limit_row));
    struct run run = overview_of(scope->profile);
    g_autofree uint8_t *idleness = idleness_of_threads(scope);
    g_autofree double *on_gpu_s = time_on_gpu(scope->profile);
    g_autofree int32_t *mpi_calls = mpi_find_calls(scope->profile);
    g_autofree double *in_mpi_s = mpi_time_of_threads(scope, mpi_calls);
    struct survey survey = { scope,     run.wall_s, false, idleness, .on_gpu_s = on_gpu_s,
                             mpi_calls, in_mpi_s };
    group_costs(&survey);
    add_limits(rows, &survey, LEAST_FIRST_SHARE);
    survey.assumes_turns = true;
    if (rows->len == 0)
        add_limits(rows, &survey, 2 * LEAST_FIRST_SHARE);
    g_free(survey.groups);
    return rows;
}
