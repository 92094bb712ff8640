/* cache_names: the form of the names in the cache's folder. Each is a key and a suffix. */
#pragma once

enum { CACHE_KEY_DIGITS = 40 };

/* A stamp's name is that of its file with this suffix. See cache_file.h. */
#define STAMP_SUFFIX ".ok"
