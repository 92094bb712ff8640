/* timeline: unpacks the recorded events, and sorts each thread's into lanes that a viewer can
 * draw. */
#pragma once

#include "profile/profile.h"

/* A lane is one strip of a thread's timeline, with the events of one kind. */
enum lane {
    LANE_STACKS, /* CPU samples and waits, each with its stack. */
    LANE_ZONES,  /* Also holds the hits of probes. */
    LANE_CALLS,  /* Calls of the functions that --time names. */
    LANE_VALUES,
    LANE_GPU_CALLS,
    LANE_STREAM, /* A stream of a GPU, which threads share. */
    LANE_LAUNCHES,
    LANE_COUNT
};

/* One event of a lane, such as a sample, a wait or a call of a zone. */
struct span {
    int64_t start_ns, end_ns; /* From the start of the run. */
    int64_t recorded_ns; /* Its duration before it was trimmed to fit between its neighbours. */
    double value;        /* Used only in LANE_VALUES. */
    int32_t track; /* The profile's struct track that it comes from, which says what it is of. */
    bool is_wait;
    bool is_astray; /* It overlaps an earlier span of its lane without lying inside it. */
};

/* timeline_visit() calls `visit` for each lane that has events, in the order of enum lane, and
 * fails if the timeline is damaged. `spans` is an array of struct span in order of their start,
 * outer ones first, and lasts only for the call. The spans of LANE_STACKS, which are samples and
 * waits, never overlap. */
typedef void lane_visitor(void *context, int32_t thread, enum lane lane, const GArray *spans);
bool timeline_visit(const struct profile *profile, lane_visitor *visit, void *context,
                    GError **err);

/* Converts a time in the thread's own recording to the timeline's clock, which all ranks share. */
int64_t timeline_time_ns(const struct profile *profile, int32_t thread, double seconds);

/* Returns the name of the track's GPU work, function, zone, value or probe, or else "[samples]" or
 * "[waits]". */
const char *timeline_name(const struct profile *profile, const struct track *track);

/* The events that the size limit dropped from the tracks of one name. */
struct timeline_gap {
    const char *name;
    double events, from_s;
};

/* Returns an array of struct timeline_gap, the largest first. The caller frees it. */
GArray *timeline_gaps(const struct profile *profile);
double timeline_event_count(const struct profile *profile);
