/* sample_signal: the signals that the runtime handles itself. The program still sees, and can
 * change, the actions that it has set for them. */
#pragma once

#include "runtime/arch.h"

/* Installs the handler of the sampling signal, the first time that it is called. */
void sample_signal_take(void (*handler)(int, siginfo_t *, void *));
/* Does with that signal what would have been done without us. */
void sample_signal_pass_on(int signal, siginfo_t *info, void *context);
/* Stands in for the rt_sigaction system call if the runtime handles that signal, and returns
 * whether it did. Either pointer may be NULL. */
bool sample_signal_divert(int signal, const struct kernel_sigaction *action,
                          struct kernel_sigaction *old);
/* While SIGIO has its default action, the runtime guards it with a handler. Call these before and
 * after the program reads or sets the action of any signal. */
void sample_signal_lift_guard(int signal);
void sample_signal_set_guard(int signal);
/* Whether the caller has the signal actions that the runtime's variables describe. A child of vfork
 * shares the variables, but has actions of its own. */
bool sample_signal_owns_actions(void);
