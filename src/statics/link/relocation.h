/* relocation: what the processor's relocation types mean, as far as tare applies them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a relocation writes, before its addend is added. */
enum relocation_value {
    RELOCATION_IGNORED,
    RELOCATION_ADDRESS,       /* The symbol's address or, without a symbol, the module's. */
    RELOCATION_SLOT,          /* The address of a GOT slot for the symbol. */
    RELOCATION_TLS_OFFSET,    /* The offset from the start of the module's thread-local block. */
    RELOCATION_THREAD_OFFSET, /* The offset from the thread pointer. */
    RELOCATION_TLS_MODULE,    /* A module id. The next word holds a thread-local offset. */
    RELOCATION_TLS_BLOCK,     /* The address of a GOT slot for the thread-local block. */
    RELOCATION_COPY,          /* Nothing. The program holds a copy of a library's variable here. */
};

struct relocation {
    enum relocation_value value;
    uint8_t size_bytes;
    bool is_pc_relative;
};

/* `type` is an R_ constant of this processor. An unknown one is RELOCATION_IGNORED. */
struct relocation relocation_of(uint32_t type);
