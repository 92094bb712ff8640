/* What the runtime keeps for one thread, in private memory. */
#pragma once

#include "runtime/slots.h"

#include <signal.h>

enum { OTHER_STACK_BYTES = 64 << 10 }; /* How much is taken of a stack whose end is unknown. */

struct thread_state {
    struct slot slot;
    int32_t tid;
    void *(*routine)(void *), *argument;
    int destructor_rounds;

    char *signal_stack;
    stack_t program_stack; /* The alternate stack that the program has set (see altstack.h). */

    _Atomic int timer;           /* The kernel's id plus one, or 0. */
    uint64_t user_ns, system_ns; /* The kernel's tick-based clocks, at the last tick. */
    uint64_t perf_clock_ns;      /* The thread's CPU clock, when its perf timer last fired. */
    uint64_t samples_taken;
    uint32_t thinning_phase;

    uint64_t stack_end;
    struct sample sample; /* The one that is being taken. */

    uint64_t hash_salt;
    uint64_t sent_hashes[STACK_MAX_BYTES / STACK_BLOCK_BYTES];
    uint64_t other_stack[OTHER_STACK_BYTES / sizeof(uint64_t)];
};

/* NULL in a thread that is not followed. A vfork child sees its parent's. */
extern _Thread_local struct thread_state *current_thread;
