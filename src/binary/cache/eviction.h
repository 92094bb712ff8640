/* eviction: keeps the cache's folder within its size, by deleting the least recently used files. */
#pragma once

#include <stddef.h>

/* Deletes files in `folder` until `needed_bytes` more fit within `limit_bytes`. Files that tare did
 * not write there are left alone. */
void eviction_make_room(const char *folder, size_t needed_bytes, size_t limit_bytes);
