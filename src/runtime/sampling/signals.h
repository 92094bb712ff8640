/* signals: stands in for sigaction. A handler of the program's is called through a wrapper, which
 * shows it the original code and moves it to the program's alternate stack. */
#pragma once

#include "runtime/arch.h"
#include "runtime/sampling/altstack.h"

int signals_on_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
/* The same for the system call, whose pointers must be valid or NULL. Returns 0 or minus an error
 * number. */
long signals_on_rt_sigaction(int signal, const struct kernel_sigaction *action,
                             struct kernel_sigaction *old);
