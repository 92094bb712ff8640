/* sandbox: keeps the runtime from being killed by the program's own seccomp filter. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Call before the filter is installed; NULL stands for strict mode. Unless it surely allows all our
 * system calls, the runtime makes no more of them. Counting goes on. */
void sandbox_expect(const struct sock_fprog *filter);
/* Whether the program's filters allow this system call whatever its arguments. */
bool sandbox_allows(long number);
/* Whether they allow it at least with some arguments. */
bool sandbox_may_allow(long number);
