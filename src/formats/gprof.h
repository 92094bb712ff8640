/* gprof: one table of gprof's text. A flat profile and a call graph may be of one run or of two,
 * which shows only when both have been read. */
#pragma once

#include "formats/intake.h"

enum gprof_kind { GPROF_FLAT, GPROF_GRAPH };

/* Static functions may share a name. In a flat profile each row is a function, and in a call graph
 * each index. */
struct gprof_function {
    const char *name;
    double self, calls, total;
    bool has_row; /* False if the graph mentions it only as a caller or a callee. */
    bool is_in_cycle, is_callee;
};

struct gprof_arc {
    int32_t caller, callee;
    double self, children, calls;
};

typedef struct gprof_table {
    enum gprof_kind kind;
    const char *unit;
    GArray *functions, *arcs;
    GHashTable *indexes; /* Maps "NAME [N]" in a call graph to the function's index plus 1. */
    GStringChunk *names; /* Equal names are equal pointers. */
    int rows;
    double self;                 /* Of all the rows. */
    double sample_s, whole_s;    /* From the lines above it, or 0. */
    double per_call_s, percents; /* Of a flat profile: the unit of two columns; the first's sum. */
    int64_t gap_line;            /* Where rows were left out, or 0. */
    /* In a graph's entry: */
    bool is_in_entry, has_primary;
    guint first_arc;
} GprofTable;

struct gprof_table *gprof_table_new(enum gprof_kind kind, const char *unit);
void gprof_table_free(struct gprof_table *table); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GprofTable, gprof_table_free)
/* Whether the line is one of its rows. If not, the line is unchanged. */
bool gprof_take_row(struct gprof_table *table, char *line);

bool gprof_are_of_one_run(const struct gprof_table *flat, const struct gprof_table *graph);
/* Either may be NULL. */
void gprof_add_run(struct intake *intake, const struct gprof_table *flat,
                   const struct gprof_table *graph);
