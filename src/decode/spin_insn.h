/* spin_insn: decodes one instruction just far enough to tell whether a loop that only waits could
 * contain it. Each processor implements this for spin_loop.c. */
#pragma once

#include "decode/insn.h"

enum spin_role {
    SPIN_ROLE_TEST,       /* A load, a move, a comparison, a branch, or a store to the stack. */
    SPIN_ROLE_ARITHMETIC, /* An addition or a bit operation, such as a count of attempts needs. */
    SPIN_ROLE_ATOMIC,     /* An atomic update of memory, such as an attempt to take a lock. */
    SPIN_ROLE_PAUSE,      /* The hint that tells the processor that this is a spin. */
    SPIN_ROLE_WORK,       /* Any other store or calculation. */
};

struct spin_insn {
    enum spin_role role;
    enum insn_flow flow;
    uint8_t size_bytes;
    uint64_t target; /* The target of a direct branch or call. Otherwise 0. */
    /* Sets of general registers: those that it adds to, and those that it loads through. */
    uint32_t advanced, addressing;
};

/* Decodes the instruction at the start of `bytes` as if it lay at `addr`. Bytes that are no
 * instruction give SPIN_ROLE_WORK, and a size of at least 1. */
struct spin_insn spin_insn_decode(const uint8_t *bytes, size_t size_bytes, uint64_t addr);
