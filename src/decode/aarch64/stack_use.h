/* stack_use: how an instruction moves the stack pointer, and which registers it loads or stores by
 * it. Offsets count from the stack pointer before the instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stack_use {
    bool is_unknown; /* It sets the stack pointer from another register. */
    int32_t move_bytes;
    bool is_load;
    int count; /* Of whole general registers, which lie next to each other. */
    uint8_t registers[2];
    int32_t offset;
};

struct stack_use stack_use_of(uint32_t word);
