/* static_variable: what a symbol table and debug data say about one object with static storage. */
#pragma once

#include "binary/dwarf/line_lookup.h"
#include "statics/link/die_type.h"

/* One data symbol. Its strings live as long as the `struct variables`, which must not outlive its
 * linkage. */
struct static_variable {
    uint64_t addr, size_bytes;
    const char *symbol;
    const char *name; /* As in the source: "function::name" for a function's static. */
    struct binary *binary;
    bool is_from_crt; /* It comes from the compiler's start-up files. */
    /* The rest is from debug data, and is zero if the variable has none. */
    /* Identifies its DWARF entry. The pieces of a variable that a compiler has split share one. */
    const void *entry;
    struct source_position declaration;
    const char *type_name;
    struct die_type type;
};
