/* altstack: keeps samples off the program's alternate signal stack.
 *
 * The kernel has one alternate stack for each thread, and the sampling signal must use it, because
 * the thread's own stack may have no room. The program's alternate stack is not safe for
 * this. It may be too small for our signal on top of the program's own, and programs that expect no
 * more signals free it while it is still installed.
 *
 * So the kernel only ever knows the runtime's stack, and sigaltstack is emulated. When a signal
 * comes for a handler of the program's, its frame is moved to where the kernel would have put it.
 *
 * If several signals are due at once, the kernel stacks all their frames before any handler runs,
 * and each seems to have interrupted the previous one at the first instruction of signal_wrapper.
 * Such a chain of frames is moved as a whole.
 */
#pragma once

#include "runtime/thread.h"

#include <ucontext.h>

/* Installs the runtime's signal stack on the calling thread, whose state is `thread`. */
void altstack_install(struct thread_state *thread);
/* The hook of sigaltstack(). The program only ever sees the stacks that it has set itself. */
int altstack_on_sigaltstack(const stack_t *stack, stack_t *old);
/* Returns whether sp lies on the runtime's stack of the thread that has this signal context. */
bool altstack_is_on_ours(const ucontext_t *context, uint64_t sp);
/* Copies a signal frame, and the rest of its chain, to the program's alternate stack. The frame
 * starts at `frame`, and contains `context`. interrupted_sp is the stack pointer that the chain's
 * first signal found. Returns how many bytes the frames have moved by, or 0 if the handler is to
 * run where it is. */
int64_t altstack_move_frame(const char *frame, const ucontext_t *context, uint64_t interrupted_sp);
