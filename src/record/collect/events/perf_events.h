/* perf_events: the events that --event can sample, by the names that `perf list` gives them. */
#pragma once

#include "record/collect/cpu/perf_ring.h"

/* Fills in `event`, which borrows `name`. Fails if tare knows no event of that name. */
bool perf_events_find(const char *name, struct perf_ring_event *event, GError **err);
/* Fails, with the reason, unless each of `names` can be sampled on this machine. Accepts NULL. */
bool perf_events_check(char *const *names, GError **err);
