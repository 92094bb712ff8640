/* cache_key: names a file in the cache by a hash of everything that its contents depend on. A
 * changed binary or a new tare then has other names, so no file is ever stale. */
#pragma once

#include "binary/binary.h"

/* Reading the functions of this much code, or searching it, takes several milliseconds. */
enum { CACHE_MIN_INDEXED_CODE_BYTES = 2 << 20 };

/* Returns a key that so far depends only on the build of tare, or NULL if that is unknown. The
 * caller frees it. */
GChecksum *cache_key_new(void);
/* Makes the key depend on the code, data and symbols of `binary`, and of its debug file. */
void cache_key_add_binary(GChecksum *key, struct binary *binary);
/* Makes the key depend on the binary's build id, and on the inode and times of its file. Returns
 * false, and adds nothing, if the file could differ without a change in those. */
bool cache_key_add_identity(GChecksum *key, struct binary *binary);
void cache_key_add_number(GChecksum *key, uint64_t number);
void cache_key_add_bytes(GChecksum *key, const void *bytes, size_t size_bytes);
/* Returns the path in `folder` for `key`, which ends in `suffix`. The caller frees it. Returns NULL
 * if the folder cannot be used. Nothing can be added to the key afterwards. */
char *cache_key_path(GChecksum *key, const char *folder, const char *suffix);

/* Returns the path for something that depends only on `binary`, or NULL if the binary is too small
 * to be worth it or binary_use_cache() was not called. The caller frees it. */
char *cache_key_path_for(struct binary *binary, const char *suffix);
