/* variables: the objects with static storage in a linkage, from symbols and debug data. */
#pragma once

#include "binary/source.h"
#include "statics/link/die_type.h"
#include "statics/link/linkage.h"

/* One symbol. Strings live as long as the variables, and those must not outlive the linkage. */
struct variable {
    uint64_t addr, size_bytes;
    const char *symbol;
    const char *name; /* As in the source: "function::name" for a function's static. */
    struct binary *binary;
    bool is_from_crt; /* The compiler's start-up files have brought it. */
    /* From debug data, if it has an entry there. */
    const void *entry; /* Equal for the pieces into which a compiler has split one variable. */
    struct source_place place;
    const char *type_name;
    struct die_type type;
};

typedef struct variables {
    GArray *all; /* By rising address. */
    GStringChunk *strings;
    bool is_stripped; /* Some binary names only those that it exports. */
} Variables;

struct variables *variables_read(const struct linkage *linkage);
void variables_free(struct variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variables, variables_free)

/* The name in the source that a symbol stands for, as far as it tells. The caller frees it. */
char *variable_name(const char *symbol);
/* A step of variables_read: adds what one binary's debug data says. */
void variables_describe(struct variables *variables, struct binary *binary);
