/* services: what the runtime does for the GPU collector, which the vendors' libraries load when the
 * program uses them. This table is the runtime's only exported symbol. */
#pragma once

#include "channel/abi.h"
#include "channel/gpu.h"
#include "channel/stack_id.h"

#include <ucontext.h>

struct services {
    /* These two may ask the recorder for memory, and give NULL if the process is not recorded. The
     * caller lets one thread in at a time. */
    struct gpu_ring *(*open_ring)(void);
    const struct tare_hooks_v1_ *(*open_zones)(void);
    /* Waits briefly while the recorder empties the ring. False if it has gone. */
    bool (*await_recorder)(void);
    /* For a context from getcontext() whose frame is still live. NULL if no answer came. */
    const struct stack_id_reply *(*ask_stack_id)(const ucontext_t *context);
    void (*set_waiting_for_gpu)(bool is_waiting);
    const _Atomic uint32_t *module_map; /* It changes when an address may mean other code. */
};

extern const struct services tare_services __attribute__((visibility("default")));
