/* outline: what a function's code shows of its frame and of where it leads. */
#pragma once

#include "binary/functions/symtab.h"
#include "decode/prologue.h"

struct outline {
    uint64_t saved; /* A bit for each register that it pushes. */
    bool sets_fp;
    uint64_t body_addr;   /* Where the prologue has ended. */
    uint64_t fixed_bytes; /* What it has taken by then: below the frame pointer, if it sets one. */
    uint64_t upper_bytes; /* What lies above the frame pointer, without what the call pushed. */
    uint64_t extra_bytes; /* The most that the body adds, for arguments. */
    bool is_unbounded;    /* It adds more than its code tells, as with alloca. */
    bool calls, jumps_indirectly;
    GArray *exits;         /* The addresses outside it to which it jumps. */
    uint64_t code_pointer; /* The first address of other code that it computes, or 0. */
};

struct outline *outline_new(struct binary *binary, const struct symbol *function);
void outline_free(struct outline *outline);

bool outline_instruction_at(struct binary *binary, uint64_t addr,
                            struct prologue_instruction *instruction);
/* Whether a call ends at return_addr. Its target is 0 if it is indirect. */
bool outline_call_before(struct binary *binary, uint64_t return_addr, uint64_t *target);
