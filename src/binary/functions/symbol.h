/* symbol: one function of a binary, as symtab.h lists it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct symbol {
    uint64_t addr, size_bytes;
    /* The name as linked, or NULL if only .eh_frame knows the function. */
    const char *name;
    /* For a cold part, the function that it belongs to. Otherwise NULL. */
    const struct symbol *owner;
    /* If several functions may have been folded here, a NULL-terminated list of their names.
     * Otherwise NULL. Old versions and weak unmangled names are left out, because those are second
     * names of one function. */
    const char *const *strong_names;
    bool is_plt;      /* A linker's stub, named "callee@plt". */
    bool may_be_data; /* It has neither a type nor unwind rules. */
};
