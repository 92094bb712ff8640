/* abi: the facts about calls and signals that differ between processors. Registers have the numbers
 * of channel/registers.h. */
#pragma once

#include "channel/registers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct abi {
    uint64_t callee_saved; /* A bit for each register that a callee must preserve. */
    int return_column;     /* The DWARF column in which unwind rules give the return address. */
    int call_bytes;        /* How many bytes a call instruction pushes. */
    /* Whether the frame record, which is the saved frame pointer and the return address, is always
     * at the top of its frame. If so, a frame pointer also gives the caller's stack pointer. */
    bool is_frame_record_on_top;
    /* The instructions to which a signal handler returns. */
    const char *sigreturn_code;
    size_t sigreturn_bytes;
};

extern const struct abi abi;

/* Returns `return_addr` without the signature that pointer authentication may have added. */
uint64_t abi_strip(uint64_t return_addr);
/* Returns where the kernel saves register `reg` in a signal frame, as an offset from the stack
 * pointer that the sigreturn code sees. */
int abi_signal_slot(int reg);
