/* table: a view's rows, chosen and ordered as the user asked. */
#pragma once

#include "report/table/entry.h"
#include "report/table/view.h"

struct arrangement {
    const char *sort;     /* A column's key; NULL for the view's own order. */
    int top;              /* 0 for all rows; PROFILE_NONE for as many as suit the format. */
    char *const *filters; /* Globs, ending at NULL, of which one must match. May be NULL. */
    const char *group;
};

#define ARRANGEMENT_DEFAULT ((struct arrangement){ .top = PROFILE_NONE })

typedef struct table {
    const struct scope *scope;
    const struct view *view;
    const struct column *sorted_by; /* NULL in the view's own order. */
    GArray *rows;
    GArray *entries; /* The rows to print, in order; then, in a list, the rest that passed. */
    unsigned passed; /* How many rows passed the filters, */
    unsigned chosen; /* and how many of those to print. */
    unsigned shown;  /* The entries to print, which in a graph include the chosen rows' arcs. */
    bool is_filtered;
    bool pruned;             /* The rest were left out for being small. */
    struct table *companion; /* Or NULL. */
} Table;

/* For people, a long table is cut short unless the arrangement says how long it should be. */
struct table *table_new(const struct scope *scope, const struct view *view,
                        struct arrangement arrangement, bool for_people, GError **err);
void table_free(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

struct cell table_cell(const struct table *table, const struct entry *entry,
                       const struct column *column);

static inline struct entry *table_entry(const struct table *table, unsigned index)
{
    return &g_array_index(table->entries, struct entry, index);
}

static inline const void *table_row(const struct table *table, int32_t row)
{
    return table->rows->data + (size_t)row * g_array_get_element_size(table->rows);
}
