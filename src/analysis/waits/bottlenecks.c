#include "analysis/waits/bottlenecks.h"

#include "analysis/aggregate.h"
#include "analysis/overview.h"
#include "analysis/waits/estimated_limits.h"

#include <math.h>

/* These three are fractions of the run. */
static const double LEAST_SHARE = 0.1;
static const double DOMINANT_SHARE = 0.25;
static const double LEAST_THREAD_SHARE = 0.02;

static const char *kind_of(enum activity activity)
{
    switch (activity) {
    case ACTIVITY_COMPUTING:
        return MEASURE_CPU;
    case ACTIVITY_QUEUED:
        return MEASURE_RUNNABLE;
    case ACTIVITY_SPINNING:
        return WAIT_CALL_SPINNING;
    default:
        return wait_kind_names[activity];
    }
}

/* Returns the longest part of the function that has the most time on the path, or NULL. Its time
 * in a queue counts, since a function that needs less CPU time also queues less. */
static const struct path_part *find_leading_part(const GArray *parts)
{
    const struct path_part *leading = NULL;
    for (guint i = 0; i < parts->len; i++) {
        const struct path_part *part = PROFILE_ROW(parts, path_part, i);
        if (part->location.function != PROFILE_NONE && part->activity != ACTIVITY_UNKNOWN &&
            (!leading || part->function_s > leading->function_s))
            leading = part;
    }
    return leading;
}

static int32_t count_threads(const struct scope *scope, enum activity activity, double whole_s)
{
    const struct profile *profile = scope->profile;
    g_autofree double *seconds = g_new0(double, profile->threads->len);
    for (struct spending s = scope_spending(scope, MEASURE_CRITICAL); spending_next(&s);)
        if (critical_path_activity(profile, s.cost) == activity)
            seconds[s.cost->thread] += s.cost->value;
    int32_t count = 0;
    for (guint i = 0; i < profile->threads->len; i++)
        count += seconds[i] >= LEAST_THREAD_SHARE * whole_s;
    return MAX((count + scope->runs / 2) / MAX(scope->runs, 1), 1);
}

/* The row names `named` if that is given, and otherwise the activity's longest function. */
static struct limit_row limit_of_activity(const GArray *parts, enum activity activity,
                                          const struct path_part *named, double wall_s)
{
    struct limit_row row = limit_row_of_kind(kind_of(activity));
    row.activity = activity;
    for (guint i = 0; i < parts->len; i++) {
        const struct path_part *part = PROFILE_ROW(parts, path_part, i);
        if (part->activity != activity)
            continue;
        row.seconds += part->seconds;
        if (!named && part->location.function != PROFILE_NONE)
            named = part;
    }
    row.share = fmin(row.seconds / wall_s, 1);
    row.wait.kind = activity <= (enum activity)WAIT_OTHER ? (enum wait_kind)activity : WAIT_OTHER;
    if (!named)
        return row;
    row.location = row.wait.location = named->location;
    row.function_share = fmin(named->seconds / wall_s, 1);
    row.wait.call = named->wait.call;
    row.wait.object = named->wait.object;
    row.wait.seconds = named->seconds;
    row.wait.share = named->seconds / row.seconds;
    return row;
}

struct lock_waiters {
    const struct profile *profile;
    const double *on_path_s; /* For each thread. */
    double least_s;
    bool is_for_one_lock;
    const char *lock;
};

/* A background thread may wait long for a lock without delaying the run. */
static bool is_delayed_by_lock(const void *context, const struct cost *cost)
{
    const struct lock_waiters *waiters = context;
    struct wait wait = wait_of(waiters->profile, cost);
    return wait_is_for_held_lock(&wait) && waiters->on_path_s[cost->thread] >= waiters->least_s &&
           (!waiters->is_for_one_lock || wait.object == waiters->lock);
}

/* The path does not say which of its parts ran under a lock. So each holder counts with its time on
 * the path, or with the time that others waited for it if that is less. */
static void add_holders(struct limit_row *row, const struct profile *profile, const GArray *holds,
                        const GArray *parts, double wall_s)
{
    g_autofree double *waited_s = g_new0(double, profile->functions->len + 1);
    for (guint i = 0; i < holds->len; i++) {
        const struct hold_row *hold = PROFILE_ROW(holds, hold_row, i);
        waited_s[hold->location.function + 1] += hold->seconds;
    }
    double longest_s = 0;
    for (guint i = 0; i < parts->len; i++) {
        const struct path_part *part = PROFILE_ROW(parts, path_part, i);
        if (part->location.function == PROFILE_NONE)
            continue;
        double seconds = fmin(part->seconds, waited_s[part->location.function + 1]);
        waited_s[part->location.function + 1] -= seconds;
        row->seconds += seconds;
        if (seconds > longest_s) {
            longest_s = seconds;
            row->location = part->location;
            row->activity = part->activity;
        }
    }
    row->share = fmin(row->seconds / wall_s, 1);
    row->function_share = fmin(longest_s / wall_s, 1);
    for (guint i = 0; i < holds->len && !row->hold.state; i++)
        if (PROFILE_ROW(holds, hold_row, i)->location.function == row->location.function)
            row->hold = *PROFILE_ROW(holds, hold_row, i);
}

/* Returns the row of the lock that the path's threads waited for longest. Its share may be 0. */
static struct limit_row limit_of_lock(const struct scope *scope, const GArray *parts, double wall_s)
{
    struct limit_row row = limit_row_of_kind(wait_kind_names[WAIT_LOCK]);
    g_autofree double *on_path_s = critical_path_thread_times(scope);
    struct lock_waiters waiters = { scope->profile, on_path_s,
                                    .least_s = LEAST_THREAD_SHARE * wall_s / MAX(scope->runs, 1) };
    struct wait_filter filter = { is_delayed_by_lock, &waiters };
    g_autoptr(GArray) all_holds = hold_rows_if(scope, filter);
    if (all_holds->len == 0)
        return row;
    waiters.is_for_one_lock = true;
    waiters.lock = PROFILE_ROW(all_holds, hold_row, 0)->lock;
    g_autoptr(GArray) waits = wait_rows_if(scope, filter), holds = hold_rows_if(scope, filter);
    row.wait = *PROFILE_ROW(waits, wait_row, 0);
    row.threads = row.wait.threads;
    add_holders(&row, scope->profile, holds, parts, wall_s);
    return row;
}

static int compare_rows(const void *first, const void *second)
{
    const struct limit_row *a = first, *b = second;
    return compare_descending(a->share, b->share);
}

static GArray *measured_limit_rows(const struct scope *scope)
{
    double wall_s = critical_path_length_s(scope);
    g_autoptr(GArray) parts = critical_path_parts(scope);
    const struct path_part *leading = find_leading_part(parts);
    if (leading && leading->function_s < DOMINANT_SHARE * wall_s)
        leading = NULL;
    GArray *rows = g_array_new(false, false, sizeof(struct limit_row));
    struct limit_row first = { 0 };
    for (enum activity activity = 0; activity < ACTIVITY_UNKNOWN; activity++) {
        bool leads = leading && leading->activity == activity;
        struct limit_row row = limit_of_activity(parts, activity, leads ? leading : NULL, wall_s);
        if (!leads && !(row.share >= LEAST_SHARE))
            continue;
        row.threads = count_threads(scope, activity, wall_s);
        if (leads)
            first = row;
        else
            profile_add(rows, &row);
    }
    struct limit_row lock = limit_of_lock(scope, parts, wall_s);
    bool lock_leads = leading && lock.location.function == leading->location.function &&
                      lock.function_share > first.function_share / 2;
    if (!lock_leads && lock.share >= LEAST_SHARE)
        profile_add(rows, &lock);
    g_array_sort(rows, compare_rows);
    if (leading)
        g_array_prepend_val(rows, first);
    if (lock_leads)
        g_array_prepend_val(rows, lock);
    return rows;
}

GArray *limit_rows(const struct scope *scope)
{
    if (!measures_divide_wall(scope->profile) ||
        !(overview_of(scope->profile).wall_s >= LIMITS_LEAST_RUN_S))
        return g_array_new(false, false, sizeof(struct limit_row));
    return critical_path_is_known(scope) ? measured_limit_rows(scope) : estimated_limit_rows(scope);
}
