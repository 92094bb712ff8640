/* plt: the linker's stubs, through which calls reach other modules. */
#pragma once

#include "binary/binary.h"

struct plt_stub {
    uint64_t addr, size_bytes;
    const char *callee; /* NULL if no relocation names it. */
    uint64_t resolver;  /* If the callee is one of the file's own indirect functions; else 0. */
};

/* plt_stubs that cover the PLT sections whole. */
GArray *plt_stubs(struct binary *binary);

/* For each processor: the GOT slot through which a stub that begins with this code jumps, or 0. */
uint64_t plt_slot(const uint8_t *code, size_t size_bytes, uint64_t addr);
