/* syscall_names: what a system call's number means on this machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns the name that strace uses, or "syscall N" for a call that is newer than tare's build.
 * The result is never freed. */
const char *syscall_name(uint32_t number);
/* Returns whether the call's result is the number of bytes that it has moved. */
bool syscall_returns_bytes(uint32_t number);
