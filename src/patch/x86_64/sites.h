/* sites: finds the instructions to intercept in a module: `syscall`, rdgsbase and wrgsbase. Each is
 * called a site. Every module that a process loads is searched, so for speed only the functions
 * that contain a site are decoded. */
#pragma once

#include "binary/binary.h"
#include "decode/insn.h"

/* The decoded instructions of the function around a site. */
struct listing {
    struct binary *binary;
    GArray *insns;       /* struct insn, including the padding that follows the function. */
    GHashTable *targets; /* The set of addresses that its branches may lead to. */
    bool is_function;    /* If false, no function is known here and the bytes may even be data. */
};

enum { NUMBER_UNKNOWN = -1 };

/* Returns the addresses (uint64_t) of the likely sites in rising order. The caller frees the
 * array. */
GArray *sites_search(struct binary *binary, struct insn_decoder *decoder);
/* Fills `listing` with the code around the likely site at `addr`, unless it already covers it.
 * Calls must come in address order. Returns the site's instruction in the listing, or NULL if no
 * instruction begins at `addr`. */
const struct insn *sites_list(struct listing *listing, struct insn_decoder *decoder, uint64_t addr);
/* Returns the number of the system call that `site` makes on every path, or NUMBER_UNKNOWN. */
int64_t sites_number(const struct listing *listing, const struct insn *site);
/* Returns the set of addresses near `sites` that a jump from anywhere in the module may lead to.
 * The caller frees it. This reads all the code. */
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
