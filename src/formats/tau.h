/* tau: what TAU's files, and the two outputs of its pprof, have in common. */
#pragma once

#include "formats/sheet.h"

#define TAU_CALLS_UNKNOWN "TARE_CALLS_UNKNOWN" /* A group. A row without calls would be hidden. */

struct tau_place {
    struct intake *intake;
    int32_t thread, measure;
    bool repeats_counts; /* Each metric has the same calls and events. */
};

/* In the file's own unit, which for a time is microseconds. */
struct tau_row {
    const char *name, *group;
    double calls, child_calls, self, total;
    double self_stddev; /* Or NAN. */
};

struct tau_event {
    const char *name;
    double n, max, min, mean, stddev;
};

/* From a word such as templated_functions_MULTI_TIME. */
int32_t tau_measure(struct intake *intake, const char *kind);
int32_t tau_thread(struct intake *intake, const char *node, const char *context,
                   const char *thread);
/* Whether a row of this name repeats the time of others. Such rows become arcs or another measure,
 * or are left out. */
bool tau_is_repeat(const char *name);
void tau_add_row(struct tau_place place, struct tau_row row);
void tau_add_event(struct tau_place place, struct tau_event event);
/* A row of pprof: its percentage, two amounts, calls, child calls, an amount per call and perhaps a
 * deviation. The name is what remains. */
bool tau_take_table_row(struct tau_place place, char **at, bool has_stddev, struct tau_row *row);
void tau_finish(struct intake *intake);

/* For writing: one thread. */
struct tau_sheet {
    int node, thread;
    GArray *rows, *events; /* Of tau_row and tau_event. */
};

typedef struct tau_book {
    GArray *sheets;
    char *kind;
    GStringChunk *names;
    GPtrArray *function_names; /* From sheet_names, so that all threads agree on them. */
} TauBook;

struct tau_book tau_book_new(const struct scope *scope);
void tau_book_clear(struct tau_book *book);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TauBook, tau_book_clear)
