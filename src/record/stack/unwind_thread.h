/* unwind_thread: unwinds a thread of a recorded process. */
#pragma once

#include "record/target/address_space.h"

struct stack_source {
    struct address_space *space;
    uint32_t module_map;
    struct unwind_registers registers;
    void *memory;
    bool (*read_word)(void *memory, uint64_t addr, uint64_t *word);
};

/* Fills frames, and returns whether they reach the root. */
bool unwind_thread(const struct stack_source *source, GArray *frames);

/* A sample's registers, which are all known. */
struct unwind_registers unwind_registers_of(const uint64_t *values);
