/* critical_costs: turns the critical path into costs in the measure `critical`.
 *
 * The path says exactly how long it was on each thread, and has samples of what the thread did
 * meanwhile. As for CPU time, the samples only divide the exact total. A thread that was on the
 * path for all of its life needs no samples, and gets a copy of its own costs. So for a program
 * with one thread, critical time equals wall time. */
#pragma once

#include "record/collect/critical/path_store.h"
#include "record/collect/recording.h"

/* Appends costs that add up to wall_s. rows[step.thread] is each thread's row in `raw`, which must
 * have every thread's other costs already. The time of a thread without a row is left out. */
void critical_costs_append(const struct path_store *store, path_id path, const int32_t *rows,
                           double wall_s, struct recording *recording, struct raw_profile *raw);
