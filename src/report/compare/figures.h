/* figures: describes the columns and tables of a comparison once, for text, JSON and the HTML
 * page. */
#pragma once

#include "analysis/compare/comparison.h"

/* One column of the table that has a row for each side. */
struct side_column {
    const char *key;     /* In JSON. */
    const char *heading; /* NULL if only JSON has it. */
    const char *unit;
    size_t offset;  /* The offset of a double in struct side. */
    bool is_main;   /* The verdict is based on it. */
    bool is_spare;  /* A narrow terminal can do without it. */
    bool is_detail; /* Text leaves it out. */
};

/* Returns an array of struct side_column, which the caller frees. */
GArray *side_columns(const struct comparison *comparison);

static inline double side_column_value(const struct side_column *column, const struct side *side)
{
    return G_STRUCT_MEMBER(double, side, column->offset);
}

/* The table of changes in one topic. */
struct change_table {
    const char *key; /* In JSON. */
    const char *title;
    const char *other, *others; /* For the row that sums what is not shown. */
};

extern const struct change_table change_tables[TOPIC_COUNT];
extern const char *const presence_names[]; /* NULL for PRESENCE_BOTH, then "new" and so on. */

/* Returns the unit of the amounts in a topic. */
const char *change_unit(const struct comparison *comparison, enum change_topic topic);
