/* What the runtime keeps for one thread, in private memory. */
#pragma once

#include "runtime/slots.h"

#include <signal.h>

enum { OTHER_STACK_BYTES = 64 << 10 }; /* How much is taken of a stack whose end is unknown. */

struct thread {
    struct slot slot;
    int32_t tid;
    void *(*routine)(void *), *argument;
    int destructor_rounds;

    char *signal_stack;
    stack_t shown_signal_stack; /* What the program is told while ours is in use. */

    _Atomic int timer; /* The kernel's id plus one, or 0. */
    uint64_t stack_end;
    struct sample sample; /* Kept off the signal stack, which may be the program's and small. */

    uint64_t hash_salt;
    uint64_t sent_hashes[STACK_MAX_BYTES / STACK_BLOCK_BYTES];
    uint64_t other_stack[OTHER_STACK_BYTES / sizeof(uint64_t)];
};

/* NULL in a thread that is not followed. A vfork child sees its parent's. */
extern _Thread_local struct thread *current_thread;
