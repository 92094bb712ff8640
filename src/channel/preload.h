/* preload: how the runtime gets into a program. Two variables are added to the environment for the
 * exec, and taken out again before the program can see them. Async-signal-safe. */
#pragma once

#include "channel/protocol.h"

#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>

struct preload {
    struct ticket ticket;
    char library[PATH_MAX];
};

enum preload_fit {
    PRELOAD_FITS, /* Or the file cannot be judged, and the exec will probably fail. */
    PRELOAD_STATIC,
    PRELOAD_FOREIGN,    /* Another processor, word size or C library. */
    PRELOAD_PRIVILEGED, /* The loader ignores LD_PRELOAD. */
    PRELOAD_UNREADABLE, /* This process may not read the library, or not run it. */
};

/* The loader complains aloud about a library that it cannot load, so ask first. The program is
 * named as for execveat; an empty path means dir_fd itself. */
enum preload_fit preload_fit(const struct preload *preload, int dir_fd, const char *path);

/* Whether all of env is in readable memory. If not, an exec fails with EFAULT, and the functions
 * below would crash. */
bool preload_can_read(char *const *env);
/* Whether env belongs to another tare, or to ldd, whose output would change. */
bool preload_is_unwelcome(char *const *env);
size_t preload_size(const struct preload *preload, char *const *env);
/* Builds the environment for the exec in a buffer of preload_size() bytes. */
char **preload_add(const struct preload *preload, char *const *env, void *buffer);
/* Undoes that in a new program's own environment. Fails if there was nothing to undo. */
bool preload_take(struct preload *preload, char **env);
