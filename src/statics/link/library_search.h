/* library_search: finds the shared libraries that a file needs, as the dynamic loader would. It
 * only reads files, and never runs the program or its loader. */
#pragma once

#include "binary/binary.h"

/* What a file's dynamic section says. The strings live as long as the binary. */
struct dynamic_info {
    struct binary *binary;
    GPtrArray *needed;                    /* The names of its libraries, in order. */
    const char *soname, *rpath, *runpath; /* Each may be NULL. */
    bool is_program;
    bool is_symbolic;                     /* It prefers its own definitions to the program's. */
    const struct dynamic_info *loaded_by; /* The file that needs this one. The caller sets it. */
};

struct dynamic_info dynamic_info_read(struct binary *binary);
void dynamic_info_clear(struct dynamic_info *info);

/* Returns the resolved path of the library `name` that `user` needs, or NULL if there is none.
 * The caller frees it. */
char *library_search(const struct dynamic_info *user, const char *name);
