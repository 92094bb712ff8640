/* matching: decides which functions in different profiles are the same function. Addresses,
 * lines, folders and the program's own name may all change between builds, so functions are
 * matched by name. Libraries and source files are used only to tell apart functions that share a
 * name. */
#pragma once

#include "analysis/compare/side.h"

struct match {
    const char *key;  /* Matching functions have the same pointer here. */
    const char *name; /* Without a compiler's suffix. */
    /* A .part clone, which its own function calls, so its calls are not additional ones. */
    bool is_part;
};

/* Returns one array of struct match for each input, indexed by function. The strings are stored
 * in `names`. */
GPtrArray *matching_find(const struct compare_input *inputs, int32_t count, GStringChunk *names);

/* Returns a library's name without its folder and version, or "" for a program or for NULL. The
 * caller frees it. */
char *matching_library(const struct module *module);

/* Returns `name` without the suffixes that compilers add to copies of a function, such as
 * .isra.0, which change from build to build. The caller frees it. */
char *matching_strip_suffixes(const char *name);
