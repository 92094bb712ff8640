/* ledger: a recording's results before they have names. In its costs a node is the call tree's and
 * a wait is from causes.h; elsewhere a function is a site in that function. */
#pragma once

#include "profile/profile.h"

enum { LEDGER_CPU, LEDGER_RUNNABLE, LEDGER_BLOCKED };

/* Its strings are interned. */
struct ledger {
    GArray *threads, *costs, *counts, *arcs, *timings, *buckets, *notes;
    /* What these are of is numbered as in the glossary. */
    GArray *zone_costs, *zone_times, *zone_buckets, *probe_hits, *observations;
    GArray *gpu_devices, *gpu_activities, *gpu_buckets;
    GArray *tracks, *chunks;
    GStringChunk *blobs; /* A copy borrows those of its original. */
    double clock_cost_s, marks_cost_s;
    int64_t looked_up_calls; /* Counted with --arcs, but not by a counter of their call site. */
    int64_t samples, lost_samples, cut_stacks;
    int64_t trackless_events, lost_events; /* Past the timeline's limit, and too fast to take. */
    int64_t biased_cpu_ns; /* Of threads whose samples are too few or too many for their time. */
};

void ledger_init(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);
struct ledger ledger_copy(const struct ledger *ledger);
/* For the next thread. */
void ledger_add_arc(struct ledger *ledger, int32_t caller, uint32_t callee, uint64_t calls);
/* Keeps each text once, and only the first few of a topic. */
void ledger_note(struct ledger *ledger, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
