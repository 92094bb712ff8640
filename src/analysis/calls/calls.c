#include "analysis/calls/calls.h"

#include <math.h>

static bool is_counted(const struct scope *scope, unsigned thread)
{
    return scope->count_weights[thread] > 0 &&
           PROFILE_ROW(scope->profile->threads, thread, thread)->counted;
}

double calls_divisor(const struct scope *scope)
{
    for (unsigned i = 0; i < scope->profile->threads->len; i++)
        if (is_counted(scope, i))
            return round(1 / scope->count_weights[i]);
    return NAN;
}

bool calls_have_arcs(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    for (unsigned i = 0; i < profile->threads->len; i++) {
        int32_t process = PROFILE_ROW(profile->threads, thread, i)->process;
        int32_t run = PROFILE_ROW(profile->processes, process, process)->run;
        if (is_counted(scope, i) && !PROFILE_ROW(profile->runs, run, run)->has_arcs)
            return false;
    }
    return !isnan(calls_divisor(scope));
}

/* A thread that was not counted spoils the counts of the functions that it was seen in. */
static void forget_calls_of_uncounted_threads(const struct scope *scope, double *calls)
{
    const struct profile *profile = scope->profile;
    g_autofree bool *seen = g_new0(bool, profile->nodes->len);
    for (unsigned i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        if (scope->count_weights[cost->thread] == 0 || is_counted(scope, cost->thread))
            continue;
        for (int32_t at = cost->node; at != PROFILE_NONE && !seen[at];) {
            const struct node *node = PROFILE_ROW(profile->nodes, node, at);
            seen[at] = true;
            calls[node->function] = NAN;
            at = node->parent;
        }
    }
}

double *calls_received(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    double *calls = g_new0(double, profile->functions->len), divisor = calls_divisor(scope);
    for (unsigned i = 0; i < profile->counts->len; i++) {
        const struct count *count = PROFILE_ROW(profile->counts, count, i);
        if (scope->count_weights[count->thread] > 0)
            calls[count->function] += (double)count->calls;
    }
    for (unsigned i = 0; i < profile->functions->len; i++)
        calls[i] = PROFILE_ROW(profile->functions, function, i)->counted ? calls[i] / divisor : NAN;
    if (!isnan(divisor))
        forget_calls_of_uncounted_threads(scope, calls);
    return calls;
}

double *calls_made(const struct scope *scope, const double *received)
{
    const struct profile *profile = scope->profile;
    double *calls = g_new0(double, profile->functions->len);
    for (unsigned i = 0; i < profile->arcs->len; i++) {
        const struct arc *arc = PROFILE_ROW(profile->arcs, arc, i);
        if (scope->count_weights[arc->thread] > 0 && arc->caller != PROFILE_NONE)
            calls[arc->caller] += (double)arc->calls;
    }
    double divisor = calls_have_arcs(scope) ? calls_divisor(scope) : NAN;
    for (unsigned i = 0; i < profile->functions->len; i++)
        calls[i] = isnan(received[i]) ? NAN : calls[i] / divisor;
    return calls;
}
