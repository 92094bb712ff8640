#include "analysis/runs.h"

#include "analysis/overview.h"
#include "analysis/threads.h"

#include <math.h>

GArray *run_rows(const struct scope *scope)
{
    const GArray *runs = scope->profile->runs;
    GArray *rows = g_array_new(false, false, sizeof(struct run_row));
    for (int32_t i = 0; i < (int32_t)runs->len; i++)
        profile_add(rows, &(struct run_row){ i, *PROFILE_ROW(runs, run, i), NAN });
    g_autoptr(GArray) processes = process_rows(scope);
    for (unsigned i = 0; i < processes->len; i++) {
        const struct process_row *row = PROFILE_ROW(processes, process_row, i);
        if (isnan(row->self))
            continue;
        double *self = &PROFILE_ROW(rows, run_row, row->process.run)->self;
        bool adds = scope->metric->combine != COMBINE_MAX && !isnan(*self);
        *self = adds ? *self + row->self : fmax(*self, row->self);
    }
    return rows;
}

struct run_walls runs_walls(const struct profile *profile)
{
    struct run_walls walls = { NAN, NAN, NAN };
    double mean_s = overview_of(profile).wall_s, squares = 0;
    if (isnan(mean_s))
        return walls;
    for (unsigned i = 0; i < profile->runs->len; i++) {
        const struct run *run = PROFILE_ROW(profile->runs, run, i);
        if (!run->gives_times)
            continue;
        walls.min_s = fmin(walls.min_s, run->wall_s);
        walls.max_s = fmax(walls.max_s, run->wall_s);
        squares += (run->wall_s - mean_s) * (run->wall_s - mean_s);
    }
    int32_t count = overview_timed_runs(profile);
    if (count > 1)
        walls.stddev_s = sqrt(squares / (count - 1));
    return walls;
}

const struct run *runs_counted_apart(const struct profile *profile)
{
    const struct run *found = NULL;
    for (unsigned i = 0; i < profile->runs->len; i++) {
        const struct run *run = PROFILE_ROW(profile->runs, run, i);
        if (run->gives_counts && run->gives_times)
            return NULL;
        if (run->gives_counts)
            found = run;
    }
    return found;
}
