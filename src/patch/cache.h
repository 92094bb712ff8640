/* cache: keeps counting plans on disk for the next run. binary/cache/cache_file.h says when a file
 * there is trusted. */
#pragma once

#include "patch/counting_options.h"

enum { CACHE_MIN_CODE_BYTES = 128 << 10 }; /* A smaller module is planned in a few milliseconds. */

/* Whether a plan for `binary` with these `options` would be stored. */
bool cache_will_keep(struct binary *binary, const struct counting_options *options);
/* Returns the path of the cache file for `binary` and `options`, which the caller frees. The file
 * need not exist. Returns NULL if such a plan is not to be cached. */
char *cache_path(struct binary *binary, const struct counting_options *options);
/* Returns the plan at `path`, or NULL if it is missing or cannot be trusted. */
struct plan *cache_load(const char *path);
/* Writes `plan` to `path`, and deletes old files to make room. */
void cache_store(const char *path, const struct plan *plan);
