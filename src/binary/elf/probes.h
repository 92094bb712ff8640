/* probes: reads the ELF notes that describe a binary's static probes, and those that include/tare.h
 * adds. */
#pragma once

#include "binary/binary.h"

/* One site of a SystemTap (USDT) probe. Its strings live as long as the binary. */
struct probe_site {
    const char *provider, *name;
    const char *arguments; /* The note's text, such as "-4@%edi 8@(%rsi)". */
    uint64_t addr;
    /* The 16-bit counter that enables it, or 0 if it has no writable one. */
    uint64_t semaphore_addr;
    /* It comes from tare.h, so raising its semaphore is enough and it needs no patch. */
    bool calls_hooks;
};

/* Returns an array of struct probe_site in address order, which the caller frees. Probes in code
 * that the linker has discarded are left out. */
GArray *probes_read(struct binary *binary);
/* Returns the address of the variable through which tare.h finds the runtime's hooks (version 1),
 * or 0 if the binary does not use tare.h. */
uint64_t probes_hooks_addr(struct binary *binary);

enum argument_class { ARGUMENT_UNSIGNED, ARGUMENT_SIGNED, ARGUMENT_REAL };

struct probe_argument {
    enum argument_class class;
    int size_bytes; /* 0 if the note's size is malformed. */
    char *operand;  /* The argument's location, in the assembler's syntax. */
};

/* Parses `text`, the `arguments` of a site, into an array of struct probe_argument. The caller
 * frees the array, which owns the operands. */
GArray *probes_split_arguments(const char *text);
