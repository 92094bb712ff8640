#include "analysis/gates.h"

#include "analysis/overview.h"
#include "analysis/ranks.h"
#include "analysis/tally.h"
#include "base/name.h"

#include <math.h>

const char *const gate_names[] = { "fail-if-slower", "fail-if-more-calls" };

bool gates_filter_passes(char *const *filters, const struct change *change)
{
    for (char *const *glob = filters; glob && *glob; glob++)
        if (name_matches_function(*glob, change->name))
            return true;
    return !filters;
}

static void leave_open(struct ruling *ruling, enum obstacle obstacle)
{
    ruling->outcome = RULING_UNKNOWN;
    ruling->obstacle = obstacle;
}

/* The gate passes only if the whole confidence interval is within the limit. Finding no difference
 * is not enough, because noisy runs find none whatever has changed. */
static void judge_time(struct ruling *ruling)
{
    const struct contrast *contrast = ruling->contrast;
    if (contrast->verdict == VERDICT_TOO_FEW_RUNS)
        leave_open(ruling, OBSTACLE_NO_DATA);
    else if (contrast->verdict == VERDICT_SLOWER && contrast->ratio > 1 + ruling->limit)
        ruling->outcome = RULING_FAILED;
    else if (contrast->high > 1 + ruling->limit)
        leave_open(ruling, OBSTACLE_NOISE);
}

/* 110 calls are not more than 10% above 100, however 0.1 is rounded. */
static bool exceeds(double before, double after, double limit)
{
    return after - before > before * limit * (1 + 1e-12);
}

static int compare_added_calls(const void *first, const void *second)
{
    const struct change *a = *(struct change *const *)first, *b = *(struct change *const *)second;
    return compare_descending(a->calls_after - a->calls_before, b->calls_after - b->calls_before);
}

static bool has_uncounted_threads(const struct side *side)
{
    return overview_health(side->scope).uncounted_threads > 0;
}

/* Any new function has infinitely more calls than before, so those count only in the sum. */
static void judge_calls(struct ruling *ruling, char *const *filters)
{
    const GArray *changes = ruling->contrast->changes[TOPIC_FUNCTIONS];
    for (guint i = 0; i < changes->len; i++) {
        struct change *change = PROFILE_ROW(changes, change, i);
        if (!gates_filter_passes(filters, change))
            continue;
        if (isnan(change->calls_before + change->calls_after)) {
            if (!ruling->half_counted && (change->calls_before > 0 || change->calls_after > 0))
                ruling->half_counted = change;
            continue;
        }
        ruling->calls_before += change->calls_before;
        ruling->calls_after += change->calls_after;
        if (change->calls_before > 0 &&
            exceeds(change->calls_before, change->calls_after, ruling->limit))
            g_ptr_array_add(ruling->offenders, change);
    }
    g_ptr_array_sort(ruling->offenders, compare_added_calls);
    if (ruling->calls_before + ruling->calls_after == 0)
        leave_open(ruling, OBSTACLE_NO_DATA);
    else if (ruling->offenders->len ||
             exceeds(ruling->calls_before, ruling->calls_after, ruling->limit))
        ruling->outcome = RULING_FAILED;
    else if (has_uncounted_threads(ruling->contrast->after) &&
             !has_uncounted_threads(ruling->contrast->before))
        leave_open(ruling, OBSTACLE_UNCOUNTED_THREADS);
    else if (ruling->half_counted)
        leave_open(ruling, OBSTACLE_HALF_COUNTED);
}

/* A program that crashes early takes little time and makes few calls. Some programs exit with a
 * nonzero status by design, as diff does, so a status that the first side shares is no failure. */
static bool has_failed(const struct contrast *contrast)
{
    int32_t usual_status = overview_of(contrast->before->profile).exit_status;
    const GArray *runs = contrast->after->profile->runs;
    for (guint i = 0; i < runs->len; i++) {
        const struct run *run = PROFILE_ROW(runs, run, i);
        if (run->exit_status > 0 && run->exit_status != usual_status)
            return true;
    }
    return false;
}

/* Whether the profile covers only part of the work: a snapshot, a job that lacks ranks, or another
 * tool's table that lacks rows. */
static bool is_incomplete(const struct profile *profile)
{
    static const char *const topics[] = { "partial", "gap", "missing-threads", NULL };
    for (guint i = 0; i < profile->runs->len; i++) {
        const struct run *run = PROFILE_ROW(profile->runs, run, i);
        if (!run->origin && g_strcmp0(run->ending, "unfinished") == 0)
            return true;
    }
    for (guint i = 0; i < profile->notes->len; i++)
        if (g_strv_contains(topics, PROFILE_ROW(profile->notes, note, i)->topic))
            return true;
    g_autoptr(GArray) missing = ranks_missing(profile);
    return missing->len > 0;
}

static void ruling_clear(void *ruling)
{
    g_ptr_array_unref(((struct ruling *)ruling)->offenders);
}

GArray *gates_judge(const struct comparison *comparison, const struct limits *limits)
{
    GArray *rulings = g_array_new(false, false, sizeof(struct ruling));
    g_array_set_clear_func(rulings, ruling_clear);
    for (enum gate gate = 0; gate < GATE_COUNT; gate++) {
        for (guint i = 0; !isnan(limits->growth[gate]) && i + 1 < comparison->sides->len; i++) {
            struct ruling ruling = { gate, limits->growth[gate],
                                     PROFILE_ROW(comparison->contrasts, contrast, i),
                                     .offenders = g_ptr_array_new() };
            if (gate == GATE_TIME)
                judge_time(&ruling);
            else
                judge_calls(&ruling, limits->filters);
            if (ruling.outcome == RULING_PASSED && has_failed(ruling.contrast))
                leave_open(&ruling, OBSTACLE_ENDING);
            if (ruling.outcome == RULING_PASSED && is_incomplete(ruling.contrast->after->profile))
                leave_open(&ruling, OBSTACLE_INCOMPLETE);
            g_array_append_val(rulings, ruling);
        }
    }
    return rulings;
}
