/* hooks: libc's functions as they were before the runtime took them over.
 *
 * They are taken over at their first instruction rather than by name, because libc calls them
 * itself: for system, popen, thrd_create, timer threads and more. */
#pragma once

#include "channel/protocol.h"

#include <stdbool.h>

extern uint64_t hooks_originals[LIBRARY_FUNCTION_COUNT];

/* ORIGINAL(HOOK_EXECVE, execve)(path, argv, env) */
#define ORIGINAL(hook, like) ((__typeof__(&(like)))hooks_originals[hook])

bool hooks_receive_originals(int socket);
int *hooks_errno(void); /* This thread's errno, found without a call that could be counted. */
