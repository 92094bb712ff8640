/* prologue: what an instruction does to its function's frame, which is all that unwinding needs to
 * know about machine code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum prologue_effect {
    PROLOGUE_NOTHING,      /* Giving stack back is nothing too. */
    PROLOGUE_SAVE,         /* Pushes the callee-saved register whose DWARF number is value. */
    PROLOGUE_GROW,         /* Lowers the stack pointer by value bytes. */
    PROLOGUE_GROW_UNKNOWN, /* Sets it to something computed. */
    PROLOGUE_SET_FP,       /* Points the frame pointer value bytes above the stack pointer. */
    PROLOGUE_ADDRESS,      /* Computes the address value. */
    PROLOGUE_CALL,         /* To value, which is 0 if the call is indirect. */
    PROLOGUE_JUMP,         /* Likewise, conditional or not. */
    PROLOGUE_RETURN,
};

struct prologue_instruction {
    enum prologue_effect effect;
    uint64_t value;
    size_t size_bytes;
};

/* False if code does not begin with a whole instruction. */
bool prologue_decode(const uint8_t *code, size_t size_bytes, uint64_t addr,
                     struct prologue_instruction *instruction);
