/* outline: a summary of a function, made by decoding its instructions. It gives the size of the
 * function's frame and the targets of its tail calls. The unwinder uses it where unwind tables are
 * missing or are not enough. */
#pragma once

#include "binary/functions/symtab.h"
#include "decode/prologue.h"

struct outline {
    uint64_t saved; /* A bit for each register that it pushes. */
    bool sets_fp;
    uint64_t body_addr; /* The end of the prologue. */
    /* The stack that the prologue allocates. If the function sets a frame pointer, only the part
     * below that counts. */
    uint64_t fixed_bytes;
    /* The size of the frame above the frame pointer, without what the call pushed. */
    uint64_t upper_bytes;
    uint64_t extra_bytes; /* The most stack that the body adds, such as for arguments. */
    bool is_unbounded;    /* The frame may grow by an unknown amount, as with alloca. */
    bool calls, jumps_indirectly;
    GArray *exits;         /* uint64_t: the addresses outside the function to which it jumps. */
    uint64_t code_pointer; /* The first address of other code that it computes, or 0. */
};

/* Decodes `function`, a symbol of `binary`. It never returns NULL. */
struct outline *outline_new(struct binary *binary, const struct symbol *function);
void outline_free(struct outline *outline);

/* Returns the function that contains `addr`, or owns the cold part that does. Returns NULL if that
 * is unknown. */
const struct symbol *outline_function_at(struct binary *binary, uint64_t addr);
/* Decodes the instruction at `addr` into `instruction`. Returns false if there is no valid one. */
bool outline_instruction_at(struct binary *binary, uint64_t addr,
                            struct prologue_instruction *instruction);
/* Returns whether a call instruction ends at `return_addr`. If so, sets `target` to where it leads,
 * which is 0 for an indirect call. */
bool outline_call_before(struct binary *binary, uint64_t return_addr, uint64_t *target);
