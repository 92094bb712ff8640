/* store: saves and loads a profile as a .tare file, which is an SQLite database. */
#pragma once

#include "profile/profile.h"

/* Writes a temporary file beside path and renames it, so a failure leaves path as it was. A
 * device or pipe is written to, never replaced. */
bool store_save(const struct profile *profile, const char *path, GError **err);
/* Loads and validates a file, so that the result meets every invariant in profile.h. Returns NULL
 * if the file is unreadable or damaged. The caller frees the profile. */
struct profile *store_load(const char *path, GError **err);
/* Like store_load, but reads only the runs and processes, which is much faster. */
struct profile *store_load_head(const char *path, GError **err);
