#include "report/table/tree_layout.h"

#include "analysis/calls/tree.h"

enum { LONG_STRETCH = 8 };

static const struct tree_row *row_at(const GArray *rows, int32_t index)
{
    return (const void *)(rows->data + (size_t)index * g_array_get_element_size((GArray *)rows));
}

unsigned tree_layout_choose(const GArray *rows, const bool *passes, bool prune, GArray *entries)
{
    /* The time of each row that is spent at or below one that passes. */
    g_autofree double *wanted = g_new0(double, rows->len);
    for (int32_t i = 0; i < (int32_t)rows->len; i++) {
        int32_t parent = row_at(rows, i)->parent;
        if (!passes || passes[i] || (parent != PROFILE_NONE && wanted[parent] > 0))
            wanted[i] = row_at(rows, i)->aggregate.self + DBL_MIN;
    }
    double whole = 0;
    for (int32_t i = (int32_t)rows->len - 1; i >= 0; i--) {
        int32_t parent = row_at(rows, i)->parent;
        *(parent == PROFILE_NONE ? &whole : &wanted[parent]) += wanted[i];
    }
    double least = prune ? whole * SMALL_BRANCH_PERCENT / 100 : 0;
    unsigned count = 0;
    for (int32_t i = 0; i < (int32_t)rows->len; i++) {
        count += wanted[i] > 0;
        if (wanted[i] > 0 && wanted[i] >= least)
            profile_add(entries, &(struct entry){ .row = i, .indent = row_at(rows, i)->depth });
    }
    return count;
}

void tree_layout_lay_out(const GArray *rows, struct entry *entries, unsigned count)
{
    /* Links count rows from 1: 0 is both the parent of the roots and the end of a list. */
    struct links {
        int32_t child, sibling;
    };
    g_autofree struct links *links = g_new0(struct links, rows->len + 1);
    for (unsigned i = count; i-- > 0;) {
        int32_t self = entries[i].row + 1, parent = row_at(rows, entries[i].row)->parent + 1;
        links[self].sibling = links[parent].child;
        links[parent].child = self;
    }
    for (int32_t at = links[0].child; at;) {
        *entries++ = (struct entry){ .row = at - 1, .indent = row_at(rows, at - 1)->depth };
        if (links[at].child) {
            at = links[at].child;
            continue;
        }
        while (at && !links[at].sibling)
            at = row_at(rows, at - 1)->parent + 1;
        at = links[at].sibling;
    }
}

/* Returns, for each entry, whether it has one child, little self time, and a function that is
 * already on its path. */
static bool *find_repeats(const GArray *rows, const struct entry *entries, unsigned count)
{
    g_autofree int32_t *children = g_new0(int32_t, rows->len + 1);
    for (unsigned i = 0; i < count; i++)
        children[row_at(rows, entries[i].row)->parent + 1]++;

    g_autoptr(GHashTable) outermost = g_hash_table_new(NULL, NULL); /* A function's depth. */
    g_autofree int32_t *path = g_new0(int32_t, count);              /* A depth's function. */
    bool *repeats = g_new0(bool, count);
    for (unsigned i = 0; i < count; i++) {
        const struct tree_row *row = row_at(rows, entries[i].row);
        void *function = GINT_TO_POINTER(row->location.function);
        int depth = GPOINTER_TO_INT(g_hash_table_lookup(outermost, function));
        if (depth < row->depth && path[depth] == row->location.function)
            repeats[i] = children[entries[i].row + 1] == 1 &&
                         row->aggregate.self / row->aggregate.total * row->aggregate.share * 100 <
                             SMALL_BRANCH_PERCENT;
        else
            g_hash_table_insert(outermost, function, GINT_TO_POINTER(row->depth));
        path[row->depth] = row->location.function;
    }
    return repeats;
}

unsigned tree_layout_skip_recursion(const GArray *rows, struct entry *entries, unsigned count)
{
    g_autofree bool *repeats = find_repeats(rows, entries, count);
    g_autofree int32_t *indents = g_new0(int32_t, count + 1); /* For the next row at each depth. */
    unsigned kept = 0;
    for (unsigned i = 0; i < count; i++) {
        int32_t indent = indents[entries[i].indent], stretch = 0;
        while (repeats[i + stretch]) /* It ends at a leaf at the latest. */
            stretch++;
        int32_t skipped = stretch >= LONG_STRETCH ? stretch : 0;
        i += skipped;
        indents[entries[i].indent + 1] = indent + 1;
        entries[kept++] =
            (struct entry){ .row = entries[i].row, .indent = indent, .skipped = skipped };
    }
    return kept;
}
