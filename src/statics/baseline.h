/* baseline: a text file of the entries that someone has reviewed, one to a line, with comments:
 *
 *     csv.c: parse_row::buffer [mutable]  # Only the reader thread parses.
 *
 * It has no line numbers or folders, so it outlives edits and moves. Constants are left out. */
#pragma once

#include "statics/audit.h"

typedef struct baseline Baseline;

struct baseline *baseline_new(void); /* Returns a baseline that has only the heading. */
/* Reads UTF-8 or UTF-16. Fails on a line that is neither an entry nor a comment. */
struct baseline *baseline_read(const char *path, GError **err);
void baseline_free(struct baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* Sets `is_new` in each entry that the baseline lacks, or lists in a safer class. The other entries
 * get the baseline's comments. */
void baseline_apply(struct baseline *baseline, struct audit *audit);
/* Saves the baseline at `path`, updated to the audit's entries. Existing lines keep their order and
 * comments, and new ones go last. */
bool baseline_write(struct baseline *baseline, const struct audit *audit, const char *path,
                    GError **err);
