/* frame_cache: a fixed-size cache from a line of `perf script` to the frame that it was parsed
 * into. Most frames recur in sample after sample, and a hit saves parsing them again. A new
 * entry may evict any other. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct cached_frame {
    int32_t function;
    uint64_t addr;
};

struct frame_cache *frame_cache_new(void); /* Free it with g_free. */

/* Returns the frame cached for `text`, or NULL. The hash covers only the length and the first 24
 * bytes, where the address is. */
const struct cached_frame *frame_cache_find(struct frame_cache *cache, const char *text);
/* Caches `value` for the text that the last frame_cache_find missed. The cache has its own copy
 * of that text, so the caller may have modified the line since. */
void frame_cache_keep(struct frame_cache *cache, struct cached_frame value);
