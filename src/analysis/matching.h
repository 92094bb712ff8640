/* matching: which functions of different builds are the same one. Addresses, lines, folders and the
 * program's own name all change, so only names count, and homes only to tell namesakes apart. */
#pragma once

#include "analysis/comparison.h"

struct match {
    const char *key;  /* Equal pointers for the same function. */
    const char *name; /* Without a compiler's suffix. */
    bool is_part;     /* Split off a function that calls it, so its calls are no further ones. */
};

/* For each contender, an array with a match for each of its functions. The texts go in `names`. */
GPtrArray *matching_find(const struct contender *contenders, int32_t count, GStringChunk *names);

/* A library's name without folder or version, or "" for any program. The caller frees it. */
char *matching_home(const struct module *module); /* Accepts NULL. */
