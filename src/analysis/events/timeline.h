/* timeline: a thread's events in the order of time, in lanes that a viewer can draw. */
#pragma once

#include "profile/profile.h"

enum lane {
    LANE_STACKS,
    LANE_ZONES, /* And probes' hits. */
    LANE_CALLS,
    LANE_VALUES,
    LANE_GPU_CALLS,
    LANE_STREAM, /* Of a device, and so shared by threads. */
    LANE_LAUNCHES,
    LANE_COUNT
};

struct span {
    int64_t start_ns, end_ns; /* From the start of the run. */
    int64_t recorded_ns;      /* Its length before it was cut to fit between its neighbours. */
    double value;             /* In the lane of values. */
    int32_t track;
    bool is_wait;
    bool is_astray; /* It overlaps an earlier span of its lane without lying inside it. */
};

/* Visits each lane that has events, in the order above. Its spans come by rising start, and outer
 * ones first. Those of stacks, which are samples and waits, never overlap. */
typedef void lane_visitor(void *context, int32_t thread, enum lane lane, const GArray *spans);
bool timeline_visit(const struct profile *profile, lane_visitor *visit, void *context,
                    GError **err);

/* Converts a time in the thread's own recording to the timeline's clock, which all ranks share. */
int64_t timeline_time_ns(const struct profile *profile, int32_t thread, double seconds);

/* Of its zone, value, probe or function; or else [samples] or [waits]. */
const char *timeline_name(const struct profile *profile, const struct track *track);

/* What the size limit has cut off the tracks of one name. */
struct timeline_gap {
    const char *name;
    double events, from_s;
};

GArray *timeline_gaps(const struct profile *profile); /* Of timeline_gap, the largest first. */
double timeline_event_count(const struct profile *profile);
