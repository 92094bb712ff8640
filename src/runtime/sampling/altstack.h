/* altstack: keeps samples off the program's alternate signal stack.
 *
 * The kernel has one alternate stack for each thread, and the sampling signal must use it, because
 * the thread's own stack may have no room. The program's stack will not do: it may be too small for
 * our signal on top of its own, and programs that expect no signal free it while it is still set.
 *
 * So the kernel only ever knows the runtime's stack, and sigaltstack is emulated. When a signal
 * comes for a handler of the program's, its frame is moved to where the kernel would have put it.
 */
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

/* Gives a new thread the runtime's signal stack. */
void signals_lend_stack(struct thread_state *thread);
int signals_on_sigaltstack(const stack_t *stack, stack_t *old);
/* Copies the signal frame that starts at this address, and holds this context, to the program's
 * alternate stack. Returns how far it has moved, or 0 if the handler is to run where it is. */
int64_t altstack_move_frame(const char *frame, const ucontext_t *context, uint64_t interrupted_sp);
