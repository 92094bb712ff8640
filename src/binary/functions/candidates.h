/* candidates: all that a binary says about its functions, with aliases and overlaps left in. */
#pragma once

#include "binary/binary.h"

/* In the order in which they are believed about one address. */
enum candidate_kind {
    CANDIDATE_PLT,
    CANDIDATE_FUNCTION,
    CANDIDATE_RESOLVER, /* Bears the name of the indirect function that it chooses. */
    CANDIDATE_LABEL,    /* From assembly that gave it no type. */
    CANDIDATE_UNWIND_RANGE,
};

enum candidate_scope { SCOPE_GLOBAL, SCOPE_WEAK, SCOPE_LOCAL, SCOPE_OLD_VERSION };

struct candidate {
    uint64_t addr, size_bytes; /* Within executable bytes. The size is 0 if unknown. */
    const char *name;
    uint32_t file; /* Equal for the local symbols of one object file. */
    uint8_t kind, scope;
};

/* The candidates by rising address, and at each address the best first. Names that the file does
 * not spell out are kept in names. */
GArray *candidates_read(struct binary *binary, GStringChunk *names, bool *is_stripped);

/* Maps the address of each part that a compiler split off to that of its function. */
GHashTable *candidates_find_owners(const GArray *candidates);
