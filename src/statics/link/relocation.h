/* relocation: what the processor's relocation types mean, as far as tare applies them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The value that is written, to which the addend is added. */
enum relocation_value {
    RELOCATION_IGNORED,
    RELOCATION_ADDRESS,       /* The symbol's, or with no symbol that of the module. */
    RELOCATION_SLOT,          /* The address of a GOT slot for the symbol. */
    RELOCATION_TLS_OFFSET,    /* From the start of the module's thread-local block. */
    RELOCATION_THREAD_OFFSET, /* From the thread pointer. */
    RELOCATION_TLS_MODULE,    /* The first of two words, of which the second is a TLS offset. */
    RELOCATION_TLS_BLOCK,     /* The address of a GOT slot for the thread-local block. */
    RELOCATION_COPY,          /* Nothing: a library's variable has been given room here. */
};

struct relocation {
    enum relocation_value value;
    uint8_t size_bytes;
    bool is_pc_relative;
};

struct relocation relocation_of(uint32_t type);
