/* fd_names: describes what a descriptor of another process refers to, in words that stay the same
 * from run to run. The descriptor is never opened, because a pipe or a device would notice that. */
#pragma once

#include "base/interner.h"
#include "record/target/procfs.h"

/* The names of one process's sockets, as the kernel last listed them. All zeros is an empty
 * cache. */
struct sockets {
    GHashTable *names; /* Maps an inode to its socket's name. */
    struct interner served_ports;
    int64_t readings, next_reading_ns;
};

void sockets_clear(struct sockets *sockets);

/* Returns a description of `fd`, such as a file's path, "pipe 3" or "TCP 10.0.0.2:5432", which the
 * caller frees. Returns NULL if the descriptor is not open. */
char *fd_describe(struct sockets *sockets, const struct task *task, int fd);
