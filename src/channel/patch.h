/* A patch as the runtime applies it: new code for an area near a module, and edits to the module.
 * Addresses are the file's own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PATCH_EDIT_BYTES = 5 };

/* A longer change is several edits. If any `before` differs from memory, none is applied. */
struct patch_edit {
    uint32_t addr;
    uint8_t size_bytes;
    uint8_t before[PATCH_EDIT_BYTES], after[PATCH_EDIT_BYTES];
    uint8_t unused; /* Instead of padding, whose contents would reach the cache and the program. */
};

/* What an entry trace may call in the runtime. */
enum trampoline_call {
    TRAMPOLINE_CALL_ARCS,
    TRAMPOLINE_CALL_TIMING,
    TRAMPOLINE_CALL_DETOUR,
    TRAMPOLINE_CALL_COUNT
};

enum patch_origin_kind {
    ORIGIN_COPY,     /* The program's instructions, byte for byte as long as those at addr. */
    ORIGIN_STAND_IN, /* Glue, or a re-encoded instruction: the state is that of being at addr. */
    ORIGIN_COUNTER,  /* Like a stand-in, but counting: time spent here is tare's. */
};

/* What the area's code stands for, from area_offset up to the next origin. */
struct patch_origin {
    uint32_t area_offset, addr;
    uint16_t kind;
    int16_t sp_adjust_bytes; /* Added to the stack pointer, gives what the code at addr expects. */
};

/* Origins are sorted, and the first is at offset 0. Async-signal-safe. */
static inline const struct patch_origin *patch_origin_at(const struct patch_origin *origins,
                                                         size_t count, uint64_t area_offset)
{
    while (count > 1) {
        size_t half = count / 2;
        if (origins[half].area_offset <= area_offset)
            origins += half;
        count -= half;
    }
    return origins;
}

static inline uint64_t patch_origin_addr(const struct patch_origin *origin, uint64_t area_offset)
{
    return origin->addr + (origin->kind == ORIGIN_COPY ? area_offset - origin->area_offset : 0);
}
