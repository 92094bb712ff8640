/* variables: the objects with static storage in a linkage, from symbols and debug data. */
#pragma once

#include "binary/dwarf/line_lookup.h"
#include "statics/link/die_type.h"
#include "statics/link/linkage.h"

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

typedef struct variables {
    GArray *all; /* An array of static_variable, sorted by address. */
    GStringChunk *strings;
    /* A binary has no full symbol table, so only its exported variables are here. */
    bool is_stripped;
} Variables;

struct variables *variables_read(const struct linkage *linkage);
void variables_free(struct variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variables, variables_free)

/* Returns the source name of a variable, as far as its symbol shows it. The caller frees it. */
char *variable_name(const char *symbol);
