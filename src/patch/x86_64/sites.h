/* sites: finds a module's `syscall`, rdgsbase and wrgsbase instructions, and what surrounds them.
 * Every module that a process loads is searched, so only the functions that hold one are decoded.
 */
#pragma once

#include "binary/binary.h"
#include "decode/insn.h"

/* The instructions of a function that holds sites, and the places in it that branches lead to. */
struct listing {
    struct binary *binary;
    GArray *insns;       /* Of insn, with the padding that follows the function. */
    GHashTable *targets; /* A set of addresses. */
    bool is_function;    /* Otherwise nothing gives its bounds, and it may even be data. */
};

enum { NUMBER_UNKNOWN = -1 };

/* Returns the addresses (uint64_t) of the likely sites, in rising order. */
GArray *sites_search(struct binary *binary, struct insn_decoder *decoder);
/* Makes the listing that of the code around a likely site, unless it is already; sites come in
 * rising order. Returns the site's instruction, or NULL if there is none after all. */
const struct insn *sites_list(struct listing *listing, struct insn_decoder *decoder, uint64_t addr);
/* The number of the system call that the site makes on every path, or NUMBER_UNKNOWN. */
int64_t sites_number(const struct listing *listing, const struct insn *site);
/* A set of the addresses near these sites that a jump from anywhere in the module may lead to. */
GHashTable *sites_far_targets(struct binary *binary, const GArray *sites);

static inline const struct insn *listing_first(const struct listing *listing)
{
    return (const struct insn *)listing->insns->data;
}

static inline const struct insn *listing_end(const struct listing *listing)
{
    return listing_first(listing) + listing->insns->len;
}

static inline bool listing_has_target(const struct listing *listing, uint64_t addr)
{
    return g_hash_table_contains(listing->targets, GSIZE_TO_POINTER(addr));
}

static inline const uint8_t *listing_bytes(const struct listing *listing, const struct insn *insn)
{
    return binary_bytes_at(listing->binary, insn->addr, &(size_t){ 0 });
}
