#include "runtime/sampling/signal_wrapper.h"

#include <stdatomic.h>

static _Atomic(sighandler_t) handlers[NSIG];

sighandler_t signal_wrapper_for(int signal, sighandler_t handler)
{
    /* The program may have got the wrapper's address from a raw system call. */
    if (handler != signal_wrapper)
        handlers[signal] = handler;
    return signal_wrapper;
}

sighandler_t signal_wrapper_handler(int signal)
{
    return handlers[signal];
}
