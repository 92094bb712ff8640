/* symtab: the functions of one binary. They come from its symbols, the symbols of its debug file,
 * its PLT and .eh_frame. Everything here lives as long as the binary. */
#pragma once

#include "binary/binary.h"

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

struct symtab;
/* Returns the functions of `binary`, and never NULL. A stripped file is not an error. */
const struct symtab *symtab_of(struct binary *binary);
/* Whether symtab_of() would return at once. */
bool symtab_is_read(struct binary *binary);
/* Returns all the functions in address order, and sets `count`. They never overlap:
 *
 * - Symbols at one address become one entry, with the most familiar name.
 * - If one symbol lies inside another, the rest of the outer one is listed as a part of it.
 * - The resolver of an ifunc is named "function.resolver".
 * - A symbol whose size is unknown is left out. */
const struct symbol *symtab_all(const struct symtab *tab, size_t *count);
/* Returns the function that covers `addr`, or NULL. It never guesses from the nearest symbol. */
const struct symbol *symtab_at(const struct symtab *tab, uint64_t addr);
/* Whether only the exported functions have names. */
bool symtab_is_stripped(const struct symtab *tab);
