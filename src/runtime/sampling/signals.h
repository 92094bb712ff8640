/* signals: hooks sigaction. The program's handler is called through a wrapper,
 * which hides patched code from it and runs it on the program's alternate stack. The program never
 * sees the wrapper. */
#pragma once

#include "runtime/arch.h"

/* The hook of sigaction(), with the same arguments and result. */
int signals_on_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
/* Handles the rt_sigaction system call. action and old must be readable or NULL. Returns 0 or minus
 * an error number. */
long signals_on_rt_sigaction(int signal, const struct kernel_sigaction *action,
                             struct kernel_sigaction *old);
