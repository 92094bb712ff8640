#include "record/target/schedstat.h"

#include <glib.h>
#include <string.h>

bool interval_has_run(const struct poll_interval *interval)
{
    return memcmp(&interval->before, &interval->after, sizeof interval->after) != 0;
}

/* The kernel's sums lag behind the clock, so they may not quite fit into the wall time. */
struct thread_totals interval_totals(const struct poll_interval *interval)
{
    int64_t cpu_ns = MAX(interval->after.cpu_ns - interval->before.cpu_ns, 0);
    int64_t wall_ns = MAX(interval->end_ns - interval->start_ns, cpu_ns);
    int64_t runnable_ns =
        CLAMP(interval->after.runnable_ns - interval->before.runnable_ns, 0, wall_ns - cpu_ns);
    return (struct thread_totals){ .wall_ns = wall_ns,
                                   .cpu_ns = cpu_ns,
                                   .runnable_ns = runnable_ns,
                                   .blocked_ns = wall_ns - cpu_ns - runnable_ns };
}
