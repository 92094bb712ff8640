#include "runtime/thread.h"

_Thread_local struct thread_state *current_thread;
struct thread_state *thread_states[MAX_SLOTS];
