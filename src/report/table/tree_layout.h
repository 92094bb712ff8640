/* tree_layout: chooses which rows of a call tree to show, and in what order. Each element of `rows`
 * begins with a struct tree_row. */
#pragma once

#include "report/table/entry.h"

#include <glib.h>

enum { SMALL_BRANCH_PERCENT = 1 };

/* Appends an entry for each row that passes the filter, and for its ancestors and descendants. If
 * `passes` is NULL, all rows pass. With `prune`, branches under SMALL_BRANCH_PERCENT get no
 * entry. Returns the number of rows before pruning. */
unsigned tree_layout_choose(const GArray *rows, const bool *passes, bool prune, GArray *entries);
/* Puts the entries in depth-first order, keeping the order of siblings. Each entry's parent must be
 * among them. */
void tree_layout_lay_out(const GArray *rows, struct entry *entries, unsigned count);
/* Removes long chains of entries that have no branch and only repeat functions above them. Returns
 * how many entries are left. */
unsigned tree_layout_skip_recursion(const GArray *rows, struct entry *entries, unsigned count);
