/* store: a profile as a .tare file, which is an SQLite database. */
#pragma once

#include "profile/profile.h"

/* Writes a temporary file beside path and renames it, so a failure leaves path as it was. A
 * device or pipe is written to, never replaced. */
bool store_save(const struct profile *profile, const char *path, GError **err);
/* The file is untrusted: whatever loads keeps the promises of profile.h. */
struct profile *store_load(const char *path, GError **err);
struct profile *store_load_head(const char *path, GError **err); /* Only its runs and processes. */
