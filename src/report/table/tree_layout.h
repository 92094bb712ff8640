/* tree_layout: which rows of a call tree to show, and in what order. Each row begins with a
 * struct tree_row. */
#pragma once

#include "report/table/entry.h"

#include <glib.h>

enum { BRANCHES_SMALL_PERCENT = 1 };

/* Adds an entry for each row on a path through one that passes (NULL: all do), and returns how
 * many there are. If asked, it counts but does not add those that are small beside the whole. */
unsigned tree_layout_choose(const GArray *rows, const bool *passes, bool prune, GArray *entries);
/* Puts entries in depth-first order, keeping that of siblings. Each one's parent is among them. */
void tree_layout_lay_out(const GArray *rows, struct entry *entries, unsigned count);
/* Removes long, unbranched stretches that only repeat functions above them; returns what is left.
 */
unsigned tree_layout_skip_recursion(const GArray *rows, struct entry *entries, unsigned count);
