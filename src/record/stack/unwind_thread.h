/* unwind_thread: unwinds a thread of a recorded process. */
#pragma once

#include "record/target/address_space.h"

struct stack_source {
    struct space *space;
    uint32_t layout;
    struct unwind_registers registers;
    void *memory;
    bool (*read_word)(void *memory, uint64_t addr, uint64_t *word);
};

/* Fills frames, and returns whether they reach the root. */
bool stacks_unwind(const struct stack_source *source, GArray *frames);

/* A sample's registers, which are all known. */
struct unwind_registers stacks_registers(const uint64_t *values);
