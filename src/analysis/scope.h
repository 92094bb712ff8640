/* scope: the part of a profile that a question is about. Every analysis starts from one, changes
 * nothing, and returns rows that borrow the profile's strings. */
#pragma once

#include "profile/measures.h"

/* Which processes count in a measure that combines by maximum. */
enum peak_choice {
    PEAK_OF_ALL_RUNS,     /* The largest of all. */
    PEAK_OF_EACH_RUN,     /* The largest of each run, to make their mean. */
    PEAK_OF_EACH_PROCESS, /* All of them, to set them side by side. */
};

struct selection {
    int32_t rank;       /* Or PROFILE_NONE for all. */
    const char *thread; /* A tid or a name; NULL for all. */
    const char *metric; /* A measure's name or METRIC_WALL; NULL for the profile's default. */
    bool mean;          /* Divide by the number of ranks in a job, or else of threads. */
    bool inlines; /* Inlined code keeps its time, instead of giving it to the real function. */
    enum peak_choice peaks;
};

#define SELECTION_ALL ((struct selection){ .rank = PROFILE_NONE })

/* What each thread's amounts are multiplied by, and how many threads and so on that leaves. */
struct weights {
    double *of_threads;
    int32_t runs;
    int32_t threads, ranks; /* In the mean run. */
};

typedef struct scope {
    const struct profile *profile;
    struct selection selection;   /* With the metric filled in. */
    const struct measure *metric; /* Its description. */
    /* What each thread's times and counts are multiplied by: 0 outside the selection and in runs
     * that do not give them, and less than 1 to make a mean. */
    double *time_weights, *count_weights;
    /* The same for the costs in each measure. They differ from time_weights where a run lacks the
     * measure, and where it combines by maximum. */
    struct weights *measure_weights;
    guint measure_count;
    /* For each node, the one whose function gets its time: itself, unless it is inlined. */
    int32_t *owners;
    int32_t runs;    /* How many give times for the chosen threads. */
    int32_t threads; /* How many give times, in the mean run. */
    int32_t ranks;   /* Likewise. In a foreign file, and once a thread is chosen, it is 0. */
    double spent;    /* In all, in the metric. */
    int64_t samples; /* Behind that. */
} Scope;

/* Fails if the profile has no such rank, thread or metric, or if the chosen threads are all in runs
 * that did not record the metric. */
struct scope *scope_new(const struct profile *profile, struct selection selection, GError **err);
struct scope *scope_of_thread(const struct scope *scope, int32_t thread); /* One of its threads. */
void scope_free(struct scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* Returns the weights of the costs in the scope's metric. */
struct weights scope_metric_weights(const struct scope *scope);

/* Returns whether each run supplies the metric's amounts. The caller frees the array. */
bool *scope_find_runs(const struct profile *profile, const struct measure *metric);

/* for (struct spending s = scope_spending(scope, metric); spending_next(&s);) visits the costs
 * that the selected threads have in a metric. */
struct spending {
    const struct cost *cost;
    double value; /* Weighted. */
    int64_t samples;

    const struct scope *scope;
    const char *metric;
    unsigned next;
    int32_t last_measure;
    bool wants_last_measure;
};

struct spending scope_spending(const struct scope *scope, const char *metric);
bool spending_next(struct spending *spending);
/* The number of samples that the current cost is worth in a statistical test. A long wait is a
 * single sample, but its length is known as precisely as if it had been sampled throughout.
 * Runnable time has no samples of its own, and is treated like a wait. */
double spending_effective_samples(const struct spending *spending);

/* Returns whether the scope's amounts in `measure` are those of the largest process alone. */
static inline bool scope_takes_largest(const struct scope *scope, const struct measure *measure)
{
    return measure->combine == COMBINE_MAX && !scope->selection.mean &&
           scope->selection.peaks != PEAK_OF_EACH_PROCESS;
}

/* The function that gets a node's time. */
static inline int32_t scope_function(const struct scope *scope, int32_t node)
{
    return PROFILE_ROW(scope->profile->nodes, node, scope->owners[node])->function;
}
