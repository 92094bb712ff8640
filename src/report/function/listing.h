/* listing: a function's source, with the time of each line. */
#pragma once

#include "analysis/calls/annotation.h"
#include "report/function/source_files.h"

/* One line of source. Its figures are 0 if it is listed only as context for its neighbours. */
struct listed_line {
    uint32_t number;  /* 0 for time that has no line. */
    const char *text; /* NULL if the file lacks it. */
    double self;      /* The scope's metric on this line, with the code that was inlined there. */
    double total;     /* Also includes the calls that the line makes. */
    double blocked;   /* The time that threads were blocked in this line. */
};

/* The lines of one file. */
struct source_listing {
    int32_t function; /* The one that was asked for, or one that was inlined into it. */
    const char *file; /* NULL if unknown. */
    const struct found_source *source; /* The result of looking for that file. */
    double weight;                     /* The sum of its lines' time, busy or blocked. */
    GArray *lines;                     /* Holds struct listed_line, by rising number, with gaps. */
    int32_t left_out;                  /* How many lines had too little time to be listed. */
};

typedef struct listings Listings;

/* Prepares the listings of all functions in one pass over the profile. `folders` is a list of
 * other places to look for source files, as --source-dir gives them. */
struct listings *listings_new(const struct scope *scope, char *const *folders);
void listings_free(struct listings *listings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listings, listings_free)

/* Returns an array of struct source_listing: the function's own lines, then those of the functions
 * inlined into it, the most expensive first. Lines with less than `least_share` of the function's
 * time are left out. The caller frees the array, which must not outlive `all`. */
GArray *listings_of(struct listings *all, int32_t function, double least_share);
