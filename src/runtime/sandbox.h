/* sandbox: keeps the runtime from being killed by the program's own seccomp filter. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Call this just before the program installs a filter, or with NULL before it enters strict mode.
 * Returns true if the runtime must now stop making system calls, which is the case unless the
 * filter is certain to allow them all. */
bool sandbox_expect(const struct sock_fprog *filter);
/* Returns whether the program's filters allow this system call, whatever its arguments are. */
bool sandbox_allows(long number);
/* Returns whether the filters allow this system call, or decide by its arguments. */
bool sandbox_may_allow(long number);
