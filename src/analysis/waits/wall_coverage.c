#include "analysis/waits/wall_coverage.h"

#include <math.h>

void wall_coverage_add(struct wall_coverage *coverage, const struct scope *scope, int32_t thread,
                       double seconds)
{
    const struct thread *row = PROFILE_ROW(scope->profile->threads, thread, thread);
    if (!(scope->time_weights[thread] > 0 && seconds > 0 && row->wall_s > 0))
        return;
    double start_s = fmax(row->start_s, 0);
    coverage->first_s = coverage->threads > 0 ? fmin(coverage->first_s, start_s) : start_s;
    coverage->last_s = fmax(coverage->last_s, start_s + row->wall_s);
    coverage->threads += 1.0 / scope->runs;
    coverage->seconds += seconds / scope->runs;
    coverage->lives_s += row->wall_s / scope->runs;
    if (seconds > coverage->longest_s) {
        coverage->longest_s = seconds;
        coverage->longest = thread;
    }
}

double wall_coverage_estimate_s(const struct wall_coverage *coverage)
{
    return coverage->seconds / fmax(coverage->lives_s / (coverage->last_s - coverage->first_s), 1);
}

double wall_coverage_upper_bound_s(const struct wall_coverage *coverage)
{
    return fmin(coverage->seconds, coverage->last_s - coverage->first_s);
}
