#include "runtime/thread.h"

_Thread_local struct thread_state *current_thread;
