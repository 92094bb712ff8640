/* probes: what a binary's notes say of its static probes, and of the hooks of include/tare.h. */
#pragma once

#include "binary/binary.h"

/* One site of a SystemTap (USDT) probe. Its strings live as long as the binary. */
struct probe_site {
    const char *provider, *name;
    const char *arguments; /* As the note has them, such as "-4@%edi 8@(%rsi)". */
    uint64_t addr;
    uint64_t semaphore_addr; /* 0 if it has none that can be written. */
    bool calls_hooks;        /* It comes from tare.h, and needs only its semaphore raised. */
};

/* Of probe_site, by rising address. Those in code that the linker has dropped are left out. */
GArray *probes_read(struct binary *binary);
/* Where the pointer to version 1 of the hooks lies, or 0. */
uint64_t probes_hooks_addr(struct binary *binary);

enum argument_class { ARGUMENT_UNSIGNED, ARGUMENT_SIGNED, ARGUMENT_REAL };

struct probe_argument {
    enum argument_class class;
    int size_bytes; /* 0 if the note makes no sense. */
    char *operand;  /* In the assembler's syntax. */
};

GArray *probes_split_arguments(const char *text); /* Of probe_argument. */
