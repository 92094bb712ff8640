/* signals: shares a signal and the alternate stacks with the program, which sees only its own. */
#pragma once

#include "runtime/thread.h"

/* Installs the handler of the sampling signal, the first time. */
void signals_take(void (*handler)(int, siginfo_t *, void *));
/* Does with that signal what would have been done without us. */
void signals_pass_on(int signal, siginfo_t *info, void *context);
/* Gives a new thread our signal stack, since its own stack may have no room for a signal. */
void signals_lend_stack(struct thread *thread);

int signals_on_sigaction(int signal, const struct sigaction *action, struct sigaction *old);
int signals_on_sigaltstack(const stack_t *stack, stack_t *old);
/* Answers a raw rt_sigaction if it is about the sampling signal. */
bool signals_divert(int signal, const void *action, void *old);
