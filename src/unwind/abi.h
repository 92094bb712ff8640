/* abi: what differs between processors in how calls and signals use the stack. */
#pragma once

#include "channel/registers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct abi {
    uint64_t callee_saved; /* A bit for each register. */
    int return_column;     /* The register in which unwind rules give the return address. */
    int call_bytes;        /* What a call itself pushes. */
    /* Whether the caller's stack begins right above the saved frame pointer and return address. */
    bool is_frame_record_on_top;
    /* The code to which signal handlers return. */
    const char *sigreturn_code;
    size_t sigreturn_bytes;
};

extern const struct abi abi;

/* A return address without the signature that pointer authentication may have given it. */
uint64_t abi_strip(uint64_t return_addr);
/* Where the kernel has put a register, from the stack pointer that the sigreturn code sees. */
int abi_signal_slot(int reg);
