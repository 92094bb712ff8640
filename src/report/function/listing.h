/* listing: a function's source, with the time of each line. */
#pragma once

#include "analysis/calls/annotation.h"
#include "report/function/source_files.h"

/* The figures are those of an annotation_row, and 0 on a line that is only there for context. */
struct listed_line {
    uint32_t number;  /* 0 for time that has no line. */
    const char *text; /* NULL if the file lacks it. */
    double self, total, blocked;
};

/* The lines of one file. */
struct source_listing {
    int32_t function; /* The one that was asked for, or one that was inlined into it. */
    const char *file; /* NULL if unknown. */
    const struct found_source *source;
    double weight;    /* The sum of its lines' time, busy or blocked. */
    GArray *lines;    /* Holds struct listed_line, by rising number, with gaps. */
    int32_t left_out; /* Lines with too little time. */
};

typedef struct listings Listings;

/* Prepares the listings of all functions in one pass over the profile. See source_files.h for
 * `folders`. */
struct listings *listings_new(const struct scope *scope, char *const *folders);
void listings_free(struct listings *listings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listings, listings_free)

/* Returns an array of struct source_listing: the function's own lines, then those of the functions
 * inlined into it, the most expensive first. Lines with less than `least_share` of the function's
 * time are left out. The caller frees the array, which must not outlive `all`. */
GArray *listings_of(struct listings *all, int32_t function, double least_share);
