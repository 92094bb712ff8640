/* cache: keeps counting plans on disk for the next run. The cache only saves time, so nothing here
 * reports an error: a plan that cannot be trusted is treated as absent, and one that cannot be
 * stored is dropped. */
#pragma once

#include "patch/counting_options.h"

enum {
    CACHE_MIN_CODE_BYTES = 128 << 10, /* A smaller module is planned in a few milliseconds. */
    /* Above this total, the least recently used plans are deleted. */
    CACHE_MAX_BYTES = 256 << 20,
};

/* Returns the size of the code of `binary`, which predicts how long planning will take. */
size_t cache_code_bytes(struct binary *binary);
/* Whether a plan for `binary` with these `options` would be stored. */
bool cache_will_keep(struct binary *binary, const struct counting_options *options);
/* Returns the path of the cache file for `binary` and `options`, which the caller frees. The file
 * need not exist. Returns NULL if such a plan is not to be cached. */
char *cache_path(struct binary *binary, const struct counting_options *options);
/* Returns the plan at `path`, or NULL if it is missing, damaged, or writable by another user. */
struct plan *cache_load(const char *path);
/* Writes `plan` to `path`, and deletes old plans to make room. */
void cache_store(const char *path, const struct plan *plan);
