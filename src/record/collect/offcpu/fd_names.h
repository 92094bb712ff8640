/* fd_names: what another process's descriptor leads to, in words that stay the same from run to
 * run. The descriptor is never opened, which a pipe or a device would notice. */
#pragma once

#include "base/interner.h"
#include "record/target/procfs.h"

/* One process's sockets, as the kernel last listed them. All zeros to begin with. */
struct sockets {
    GHashTable *names; /* By inode. */
    struct interner served_ports;
    int64_t readings, next_reading_ns;
};

void sockets_clear(struct sockets *sockets);

/* A file's path, "pipe 3", "TCP 10.0.0.2:5432" and the like; NULL if it is not open. */
char *fd_describe(struct sockets *sockets, const struct task *task, int fd);
