/* raw_profile: a recording's results before they have names. In its costs a node is the call tree's
 * and a wait is from causes.h; elsewhere a function is a site in that function. */
#pragma once

#include "profile/profile.h"
#include "record/collect/cpu/tick_bias.h"

enum { RAW_CPU, RAW_RUNNABLE, RAW_BLOCKED, RAW_COUNTING };

/* The part of a thread's CPU time that was divided by samples at the kernel's tick. */
struct tick_sampled {
    int32_t thread;
    double cpu_s;
    double bias;    /* The fraction of it that may be misplaced. */
    bool is_pooled; /* The thread had too few ticks to tell, so they are among pooled_ticks. */
};

/* A process that exited, and was gone before the recorder had read its final CPU time. */
struct unseen_exit {
    int32_t thread;
    uint32_t cost;    /* That thread's [exit]. */
    double longest_s; /* From the last reading until the recorder found it gone. */
};

/* Its strings are interned. */
struct raw_profile {
    GArray *threads, *costs, *counts, *arcs, *timings, *buckets, *notes;
    /* What these are of is numbered as in the glossary. */
    GArray *zone_costs, *zone_times, *zone_buckets, *probe_hits, *observations;
    GArray *gpu_devices, *gpu_activities, *gpu_buckets;
    GArray *tracks, *chunks;
    GStringChunk *blobs; /* A copy borrows those of its original. */
    double clock_cost_s, zones_cost_s;
    int64_t looked_up_calls; /* Counted with --arcs, but not by a counter of their call site. */
    int64_t samples, lost_samples, cut_stacks;
    int64_t trackless_events, lost_events; /* Past the timeline's limit, and too fast to take. */
    int64_t perf_signals, sampling_ns;     /* What the samples have cost the program. */
    /* The CPU time that processes spent on tare before they began, which is in no thread. */
    int64_t setup_user_ns, setup_system_ns;
    GArray *tick_sampled, *unseen_exits;
    struct tick_phases pooled_ticks;
};

void raw_profile_init(struct raw_profile *raw);
void raw_profile_clear(struct raw_profile *raw);
struct raw_profile raw_profile_copy(const struct raw_profile *raw);
/* For the next thread. */
void raw_profile_add_arc(struct raw_profile *raw, int32_t caller, uint32_t callee, uint64_t calls);
/* Keeps each text once, and only the first few of a topic. */
void raw_profile_note(struct raw_profile *raw, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
