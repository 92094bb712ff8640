/* syscall_counters: has a process count the system calls that it makes through glibc, and tells its
 * runtime how far up the stack to look for the function that is responsible. */
#pragma once

#include "record/ipc/connection.h"

/* Call this once the new modules have their hooks and intercepts. They are those of `regions` from
 * first_new on. It sets the process's syscall_coverage, and appends the areas that it fills. */
void syscall_counters_install(struct connection *connection, GArray *regions, guint first_new);
