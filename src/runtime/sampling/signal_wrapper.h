/* signal_wrapper: the handler that the kernel calls in place of the program's own handlers. It is
 * written in assembly, so that it adds no frame to the program's backtraces. */
#pragma once

#include <signal.h>

void signal_wrapper(int signal);
/* Records the handler that the wrapper is to call for this signal, and returns the wrapper. */
sighandler_t signal_wrapper_for(int signal, sighandler_t handler);
/* Returns the handler that was last recorded for this signal. */
sighandler_t signal_wrapper_handler(int signal);
