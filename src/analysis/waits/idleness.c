#include "analysis/waits/idleness.h"

#include "analysis/waits/critical_path.h"
#include "analysis/waits/estimated_idleness.h"
#include "base/interner.h"

/* The waiting on one stack, in all threads of the runs that have a path. */
struct stack_waits {
    double blocked_s, critical_s;
    int32_t threads;
};

/* When several threads wait side by side on one stack, the path runs through only one of them, and
 * yet a shorter wait would help. So the path's time is compared with that of the mean thread. */
static void measure(const struct profile *profile, bool *is_idle)
{
    const double hardly = 0.1;
    int32_t critical = measures_find(profile, MEASURE_CRITICAL);
    int32_t blocked = measures_find(profile, MEASURE_BLOCKED);
    g_autofree bool *has_path =
        scope_find_runs(profile, measures_find_metric(profile, MEASURE_CRITICAL));
    int32_t runs = 0;
    for (guint i = 0; i < profile->runs->len; i++)
        runs += has_path[i];
    g_autofree struct stack_waits *stacks = g_new0(struct stack_waits, profile->nodes->len);
    g_auto(Interner) waiters = { 0 };
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        struct stack_waits *stack = &stacks[cost->node];
        if (!has_path[profile_process_of(profile, cost->thread)->run])
            continue;
        if (cost->measure == blocked) {
            int32_t known = (int32_t)waiters.count;
            stack->threads += interner_row_of_pair(&waiters, cost->node, cost->thread) == known;
            stack->blocked_s += cost->value;
        } else if (cost->measure == critical) {
            enum activity activity = critical_path_activity(profile, cost);
            if (activity != ACTIVITY_COMPUTING && activity != ACTIVITY_QUEUED)
                stack->critical_s += cost->value / runs;
        }
    }
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        const struct stack_waits *stack = &stacks[cost->node];
        struct wait wait = wait_of(profile, cost);
        is_idle[i] = cost->measure == blocked && !wait_is_for_held_lock(&wait) &&
                     stack->critical_s * stack->threads < hardly * stack->blocked_s;
    }
}

bool *idleness_of_costs(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    bool *is_idle = g_new0(bool, profile->costs->len);
    if (critical_path_is_known(scope)) {
        measure(profile, is_idle);
        return is_idle;
    }
    g_autofree uint8_t *flags = idleness_of_threads(scope);
    for (guint i = 0; i < profile->costs->len; i++)
        is_idle[i] = idleness_is_idle(profile, flags, PROFILE_ROW(profile->costs, cost, i));
    return is_idle;
}
