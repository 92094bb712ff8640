/* die_type: the type of a variable's debug entry. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What the type is, beneath its arrays and qualifiers. */
struct die_type {
    uint64_t size_bytes; /* Of the whole, or 0. */
    bool is_const;       /* Or a C++ reference. */
    bool is_volatile, is_atomic;
    bool points_to_mutable; /* Not counting functions, and characters, which are mostly literals. */
    bool is_number;
    /* Its typedefs and then its own name, without namespaces. They live as long as the DWARF. */
    const char *names[8];
};

/* Maps the place in memory of a type's entry to its name within its namespaces and classes. */
typedef GHashTable QualifiedNames;

struct die_type die_type_of(Dwarf_Die *variable);
/* As C or C++ would write it, or NULL if there is none. The caller frees it. */
char *die_type_name(Dwarf_Die *variable, QualifiedNames *qualified);
