/* measures: finds, adds and describes a profile's measures.
 *
 * A metric is what a user can choose with --metric: a measure that is not internal, or wall time,
 * which is the sum of the measures that are part of it. To add a measure to tare, add a row to the
 * table in measures.c, and give the profile costs in it. */
#pragma once

#include "base/units.h"
#include "profile/profile.h"

#define METRIC_WALL "wall"

/* Returns the index of the measure called `name`, which must be in the table in measures.c. Adds
 * it if the profile lacks it, and notes that the profile's last run has recorded it. */
int32_t profile_measure(struct profile *profile, const char *name);
/* Like profile_measure, for a measure that the caller describes, such as a perf event. The texts
 * are copied. If the label is NULL, one is made from the name. */
int32_t profile_measure_described(struct profile *profile, struct measure description);

/* Returns the index of the measure called `name`, or PROFILE_NONE. */
int32_t measures_find(const struct profile *profile, const char *name);
/* Returns whether each thread's wall time is divided into CPU, runnable and blocked time. Only
 * tare records that: another tool's "wall" is an ordinary measure, which includes its "cpu". */
bool measures_divide_wall(const struct profile *profile);
/* Returns the descriptions of the profile's metrics as `const struct measure *`, with the default
 * first. There is always one. The caller frees the array. */
GPtrArray *measures_list_metrics(const struct profile *profile);
/* Returns the description of the metric called `name`, or NULL if the profile has none. A `name` of
 * NULL asks for the default. */
const struct measure *measures_find_metric(const struct profile *profile, const char *name);
/* Returns whether the amounts of `measure` count towards the metric or measure called `name`. */
bool measure_counts_towards(const struct measure *measure, const char *name);
/* Returns whether the metric is the threads' wall time, or one of the states that divide it. */
bool measure_is_thread_time(const struct measure *metric);
/* Returns whether a recording that does not list the measure had none of it. That holds for the
 * parts of wall time and for internal measures. Any other is unknown in such a recording. */
bool measure_is_always_recorded(const struct measure *measure);
/* Returns whether each run has recorded the measure or metric. The caller frees the array. */
bool *measures_find_runs(const struct profile *profile, const struct measure *measure);
/* Returns whether each process lacks the measure or metric although its run has recorded it. The
 * caller frees the array. */
bool *measures_find_unknown(const struct profile *profile, const struct measure *measure);

/* Fills in what a file has left unsaid, since a measure needs only a name and a unit there: the
 * rest of its description, and that a run or process with costs in it has recorded it. */
void measures_complete(struct profile *profile);

static inline bool measure_is_time(const struct measure *measure)
{
    return unit_kind_of(measure->unit) == UNIT_KIND_TIME;
}
