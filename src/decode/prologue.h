/* prologue: says what an instruction does to its function's stack frame. The unwinder uses this for
 * code that has no unwind rules. Each processor has its own implementation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum prologue_effect {
    PROLOGUE_NOTHING,      /* No effect of interest. This includes releasing stack space. */
    PROLOGUE_SAVE,         /* Pushes the callee-saved register whose DWARF number is `value`. */
    PROLOGUE_GROW,         /* Lowers the stack pointer by `value` bytes. */
    PROLOGUE_GROW_UNKNOWN, /* Sets the stack pointer to a computed value. */
    PROLOGUE_SET_FP,       /* Points the frame pointer `value` bytes above the stack pointer. */
    PROLOGUE_ADDRESS,      /* Computes the address `value`. */
    PROLOGUE_CALL,         /* Calls `value`, which is 0 if the call is indirect. */
    PROLOGUE_JUMP,         /* Jumps, or may jump, to `value`, which is 0 if the jump is indirect. */
    PROLOGUE_RETURN,
};

struct prologue_instruction {
    enum prologue_effect effect;
    uint64_t value;
    size_t size_bytes;
};

/* Decodes the start of `code`, which lies at `addr`, into `instruction`. Returns false if `code`
 * does not begin with a whole, valid instruction. */
bool prologue_decode(const uint8_t *code, size_t size_bytes, uint64_t addr,
                     struct prologue_instruction *instruction);
