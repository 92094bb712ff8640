/* baseline: a text file of the entries that someone has reviewed, one to a line, with comments:
 *
 *     csv.c: parse_row::buffer [mutable]  # Only the reader thread parses.
 *
 * It has no line numbers or folders, so it outlives edits and moves. Constants are left out. */
#pragma once

#include "statics/audit.h"

typedef struct baseline Baseline;

struct baseline *baseline_new(void); /* With only a heading. */
struct baseline *baseline_read(const char *path, GError **err);
void baseline_free(struct baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* Marks the audit's new entries and gives the others their comments. */
void baseline_apply(struct baseline *baseline, struct audit *audit);
/* Saves it with the audit's entries. Lines keep their order and comments, and new ones go last. */
bool baseline_write(struct baseline *baseline, const struct audit *audit, const char *path,
                    GError **err);
