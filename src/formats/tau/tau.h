/* tau: code shared by the readers and writers of TAU's three formats: its profile.N.C.T files,
 * the table that its `pprof` prints, and the dump from `pprof -d`. */
#pragma once

#include "formats/export_common.h"

/* TAU's viewers hide a row without calls, so unknown calls are written as 1 in a group of this
 * name. */
#define TAU_CALLS_UNKNOWN "TARE_CALLS_UNKNOWN"

/* The thread and measure that the next rows belong to. */
struct tau_target {
    struct profile_builder *builder;
    int32_t thread, measure;
    /* True for every metric but the first, since each repeats the same calls and events. */
    bool repeats_counts;
};

/* One timer's row. Amounts are in the file's own unit, which is microseconds for a time. */
struct tau_row {
    const char *name, *group;
    double calls, child_calls, self, total;
    double self_stddev; /* Or NAN. */
};

struct tau_event {
    const char *name;
    double n, max, min, mean, stddev;
};

/* Returns the measure that a heading such as templated_functions_MULTI_TIME names. */
int32_t tau_measure(struct profile_builder *builder, const char *kind);
int32_t tau_thread(struct profile_builder *builder, const char *node, const char *context,
                   const char *thread);
/* Returns whether a row of this name, such as a call path or a sample, repeats time that other
 * rows have. tau_add_row turns such rows into arcs or a separate measure, or leaves them out. */
bool tau_is_repeat(const char *name);
void tau_add_row(struct tau_target target, struct tau_row row);
void tau_add_event(struct tau_target target, struct tau_event event);
/* Parses the numbers of a row of pprof's table into `row`, and leaves `*at` at the name. They
 * are a percentage, self, total, calls, child calls, the amount per call and, if `has_stddev`, a
 * deviation. */
bool tau_take_table_row(struct tau_target target, char **at, bool has_stddev, struct tau_row *row);
/* Call this once after a profile's last row. It joins inlined samples to their functions, and
 * adds notes on missing threads and overhead. */
void tau_finish(struct profile_builder *builder);

/* The rows to export for one thread. */
struct tau_thread_rows {
    int node, thread;
    GArray *rows, *events; /* These hold struct tau_row and struct tau_event. */
};

/* A scope's threads in the form that both of TAU's writers need. */
typedef struct tau_export {
    /* Holds struct tau_thread_rows, ordered by node. */
    GArray *threads;
    /* The heading's word for the metric. */
    char *kind;
    GStringChunk *names;
    GPtrArray *function_names; /* From export_names, so that all threads use the same names. */
} TauExport;

struct tau_export tau_export_new(const struct scope *scope);
void tau_export_clear(struct tau_export *exported);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TauExport, tau_export_clear)
