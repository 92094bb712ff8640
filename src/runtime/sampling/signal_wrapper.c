#include "runtime/sampling/signal_wrapper.h"

#include <stdatomic.h>

static _Atomic(sighandler_t) handlers[NSIG];

sighandler_t signal_wrapper_for(int signal, sighandler_t handler)
{
    if (handler != signal_wrapper) /* The program may have read it back with a raw call. */
        handlers[signal] = handler;
    return signal_wrapper;
}

sighandler_t signal_wrapper_handler(int signal)
{
    return handlers[signal];
}
