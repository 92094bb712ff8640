/* signal_wrapper: the handler that the kernel calls in place of each of the program's. It is in
 * assembly, and adds no frame to the program's backtraces. */
#pragma once

#include <signal.h>

void signal_wrapper(int signal);
/* Notes the handler that the wrapper is to call for this signal, and returns the wrapper. */
sighandler_t signal_wrapper_for(int signal, sighandler_t handler);
sighandler_t signal_wrapper_handler(int signal); /* The handler that was last noted. */
