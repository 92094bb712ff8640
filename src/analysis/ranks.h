/* ranks: the ranks of a job, how each spent its time, and which of them are absent. */
#pragma once

#include "analysis/scope.h"

/* The ranks that have a thread in a scope. */
typedef struct rank_list {
    int32_t count;
    int32_t *numbers;                   /* Rising. */
    int32_t *timed_runs, *counted_runs; /* In how many runs each gives times, and counts. */
    int32_t *of_thread;                 /* For each thread, an index into those, or none. */
} RankList;

struct rank_list *rank_list_new(const struct scope *scope);
void rank_list_free(struct rank_list *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RankList, rank_list_free)
/* Returns the index of `rank` in the list, or PROFILE_NONE. */
int32_t rank_list_find(const struct rank_list *list, int32_t rank);

/* One figure, over ranks. Of equal ranks, the lowest is named. */
struct extent {
    double sum, mean, min, max;
    int32_t min_rank, max_rank;
};

#define EXTENT_UNKNOWN ((struct extent){ NAN, NAN, NAN, NAN, PROFILE_NONE, PROFILE_NONE })
#define EXTENT_EMPTY ((struct extent){ .min = INFINITY, .max = -INFINITY })
void extent_add(struct extent *extent, int32_t rank, double value); /* All but the mean. */

/* Times are sums over the rank's threads, in the mean of its runs. */
struct rank_row {
    int32_t rank;
    const char *host;
    const char *ending; /* Of its first process, at worst. NULL if nobody saw it. */
    int32_t exit_status;
    bool is_snapshot; /* It is unfinished, and not because a window closed. */
    double wall_s, cpu_s, runnable_s, blocked_s;
    double mpi_s;     /* Wall time in calls of MPI. */
    double compute_s; /* CPU time outside them, and outside MPI's own threads. */
};

GArray *rank_rows(const struct scope *scope); /* Of rank_row, by rank. */
/* Whether a snapshot ends well before another rank does, which would pass for imbalance. */
bool ranks_are_cut_unevenly(const GArray *rows);
/* Of the double at this offset in the rows. */
struct extent ranks_extent(const GArray *rows, size_t offset);

/* From `first` to `last`, inclusive. */
struct rank_range {
    int32_t first, last;
};

/* Of rank_range: the ranks that one of the runs was launched with, and lacks. */
GArray *ranks_missing(const struct profile *profile);
void ranks_add_to_ranges(GArray *ranges, int32_t first, int32_t last); /* In order of `first`. */
