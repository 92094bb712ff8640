/* cache: counting plans kept on disk for the next run. It only saves time, so nothing here fails:
 * a plan that cannot be trusted is absent, and one that cannot be stored is dropped. */
#pragma once

#include "patch/counting.h"

enum {
    CACHE_MIN_CODE_BYTES = 128 << 10, /* Less is planned in a few milliseconds. */
    CACHE_MAX_BYTES = 256 << 20,      /* Past this, the plans longest unused are deleted. */
};

/* The size of the binary's code, by which the time to plan it can be foreseen. */
size_t cache_code_bytes(struct binary *binary);
/* Whether a plan of this binary with these options would be stored. */
bool cache_will_keep(struct binary *binary, const struct counting_options *options);
/* Where the plan of this binary with these options belongs. NULL if it is not to be kept. */
char *cache_path(struct binary *binary, const struct counting_options *options);
struct plan *cache_load(const char *path); /* Or NULL. */
void cache_store(const char *path, const struct plan *plan);
