/* table: computes a view's rows, then filters, sorts and limits them as the user asked. */
#pragma once

#include "report/table/entry.h"
#include "report/table/view.h"

struct arrangement {
    const char *sort;     /* A column's key; NULL for the view's own order. */
    int top;              /* 0 for all rows; PROFILE_NONE for as many as suit the format. */
    char *const *filters; /* NULL, or a NULL-terminated list of globs of which one must match. */
    const char *group;
};

#define ARRANGEMENT_DEFAULT ((struct arrangement){ .top = PROFILE_NONE })

typedef struct table {
    const struct scope *scope;
    const struct view *view;
    const struct column *sorted_by; /* NULL in the view's own order. */
    GArray *rows;
    /* Holds struct entry: first those to print, then, in a list, the others that passed the
     * filters. */
    GArray *entries;
    unsigned passed; /* How many rows passed the filters. */
    unsigned chosen; /* How many of those are printed. */
    unsigned shown;  /* How many entries are printed. In a graph, this includes the arcs. */
    bool is_filtered;
    bool pruned;             /* The other rows were left out because they are small. */
    struct table *companion; /* The table that text prints after this one, or NULL. */
} Table;

/* If `for_people`, a long table is cut short unless arrangement.top is set. Fails if the view
 * cannot be sorted or grouped as asked. The table borrows `scope`. */
struct table *table_new(const struct scope *scope, const struct view *view,
                        struct arrangement arrangement, bool for_people, GError **err);
void table_free(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Returns the value that the entry's row has in `column`. Its text is borrowed. */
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
