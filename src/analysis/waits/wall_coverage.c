#include "analysis/waits/wall_coverage.h"

#include <math.h>

void wall_coverage_add(struct wall_coverage *crowd, const struct scope *scope, int32_t thread,
                       double seconds)
{
    const struct thread *row = PROFILE_ROW(scope->profile->threads, thread, thread);
    if (!(scope->time_weights[thread] > 0 && seconds > 0 && row->wall_s > 0))
        return;
    double start_s = fmax(row->start_s, 0);
    crowd->first_s = crowd->threads > 0 ? fmin(crowd->first_s, start_s) : start_s;
    crowd->last_s = fmax(crowd->last_s, start_s + row->wall_s);
    crowd->threads += 1.0 / scope->runs;
    crowd->seconds += seconds / scope->runs;
    crowd->lives_s += row->wall_s / scope->runs;
    if (seconds > crowd->longest_s) {
        crowd->longest_s = seconds;
        crowd->longest = thread;
    }
}

double wall_coverage_reach_s(const struct wall_coverage *crowd)
{
    return crowd->seconds / fmax(crowd->lives_s / (crowd->last_s - crowd->first_s), 1);
}

double wall_coverage_utmost_s(const struct wall_coverage *crowd)
{
    return fmin(crowd->seconds, crowd->last_s - crowd->first_s);
}
