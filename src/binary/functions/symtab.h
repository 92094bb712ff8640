/* symtab: the functions of one binary, from its symbols, those of its debug file and .eh_frame. */
#pragma once

#include "binary/binary.h"

struct symbol {
    uint64_t addr, size_bytes;
    const char *name;           /* As linked. NULL where only .eh_frame gives the bounds. */
    const struct symbol *owner; /* For a .cold part, the function that it belongs to. */
    /* If several functions may begin here: all their names, up to a NULL; otherwise NULL. Weak
     * plain names and old versions are left out, since those are second names of one function. */
    const char *const *strong_names;
    bool is_plt;      /* A linker's stub, named "callee@plt". */
    bool may_be_data; /* It has neither a type nor unwind rules. */
};

struct symtab;
/* Lives as long as the binary. A stripped file is no error. */
const struct symtab *symtab_of(struct binary *binary);
/* By rising address, without overlap. Symbols at one address are one entry, under the name that
 * people know. Where one symbol lies inside another, what follows it is a part of the outer one.
 * The resolver of an indirect function is named "function.resolver". A symbol whose size nothing
 * gives is left out.
 */
const struct symbol *symtab_all(const struct symtab *tab, size_t *count);
/* NULL if nothing covers addr: we never guess. */
const struct symbol *symtab_at(const struct symtab *tab, uint64_t addr);
/* True if only exported functions have names. */
bool symtab_is_stripped(const struct symtab *tab);
