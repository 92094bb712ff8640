/* folder: the .tare files of a folder, which several jobs may have written. Each job is one of its
 * parts, and all files that are of no single job are another. */
#pragma once

#include "formats/roster.h"

bool folder_has_profiles(const char *path);
int32_t folder_count_parts(const char *path); /* 0 if it cannot be read. */
/* Appends the roster_files of a part: from 1 for the oldest, or 0 for the newest. What it leaves
 * out is told in the profile's notes. */
bool folder_choose(const char *path, int part, GPtrArray *files, struct profile *profile,
                   GError **err);
/* store_load or store_load_head, for a rank that may have finished since the folder was listed. */
struct profile *folder_load(struct profile *(*load)(const char *, GError **), const char *path,
                            GError **err);
void folder_note_unreadable(struct profile *profile, const GError *cause);
