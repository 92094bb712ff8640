#include "analysis/ranks/peers.h"

#include "analysis/aggregate.h"

#include <math.h>

/* A thread with less than this part of the busiest one's amount only stands by. */
static const double LEAST_PART = 0.02;

static bool *choose_threads(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    bool *is_chosen = g_new0(bool, profile->threads->len);
    for (guint i = 0; i < profile->region_times->len; i++)
        is_chosen[PROFILE_ROW(profile->region_times, region_time, i)->thread] = true;
    if (profile->region_times->len > 0)
        return is_chosen;
    g_autofree double *amounts = g_new0(double, profile->threads->len);
    double most = 0;
    for (struct spending s = scope_spending(scope, scope->selection.metric); spending_next(&s);)
        most = fmax(most, amounts[s.cost->thread] += s.value);
    for (guint i = 0; i < profile->threads->len; i++)
        is_chosen[i] = amounts[i] > LEAST_PART * most;
    return is_chosen;
}

static int earliest_first(const void *first, const void *second, void *threads)
{
    const struct thread *a = PROFILE_ROW((GArray *)threads, thread, *(const int32_t *)first);
    const struct thread *b = PROFILE_ROW((GArray *)threads, thread, *(const int32_t *)second);
    int order = compare_descending(b->start_s, a->start_s);
    return order ? order : compare_descending(b->tid, a->tid);
}

struct rank_list *peers_list_new(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    int32_t count = (int32_t)profile->threads->len;
    struct rank_list list = { .numbers = g_new0(int32_t, count),
                              .timed_runs = g_new0(int32_t, count),
                              .counted_runs = g_new0(int32_t, count),
                              .metric_runs = g_new0(int32_t, count),
                              .of_thread = g_new(int32_t, count) };
    g_autofree bool *is_chosen = choose_threads(scope);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int32_t));
    for (int32_t i = 0; i < count; i++) {
        list.of_thread[i] = PROFILE_NONE;
        if (is_chosen[i] && (scope->time_weights[i] > 0 || scope->count_weights[i] > 0))
            profile_add(order, &i);
    }
    g_array_sort_with_data(order, earliest_first, profile->threads);

    const double *metric_weights = scope_metric_weights(scope).of_threads;
    g_autofree int32_t *threads_in_run = g_new0(int32_t, profile->runs->len);
    for (guint i = 0; i < order->len; i++) {
        int32_t thread = g_array_index(order, int32_t, i);
        int32_t number = threads_in_run[profile_process_of(profile, thread)->run]++;
        list.of_thread[thread] = list.numbers[number] = number;
        list.count = MAX(list.count, number + 1);
        list.timed_runs[number] += scope->time_weights[thread] > 0;
        list.metric_runs[number] += metric_weights[thread] > 0;
        list.counted_runs[number] += scope->count_weights[thread] > 0;
    }
    return g_memdup2(&list, sizeof list);
}

int32_t *peers_list_tids(const struct scope *scope, const struct rank_list *peers)
{
    int32_t *tids = g_new0(int32_t, peers->count);
    for (guint i = scope->profile->threads->len; i-- > 0;)
        if (peers->of_thread[i] != PROFILE_NONE)
            tids[peers->of_thread[i]] = PROFILE_ROW(scope->profile->threads, thread, i)->tid;
    return tids;
}
