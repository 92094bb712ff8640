/* calltree: every distinct stack of a recording, by address. Names come later, so that taking a
 * sample never waits for debug data.
 *
 * A site is an address in a module. A node is a site together with its caller's node, so one node
 * stands for a whole stack. Both are numbered from 0 as they are first seen, and are never
 * removed. */
#pragma once

#include "base/interner.h"
#include "binary/functions/symtab.h"
#include "record/target/module.h"

/* The first sites are markers, which belong to no module. */
enum {
    SITE_CUT,
    SITE_RECURSION,
    SITE_UNSAMPLED,
    SITE_TARE,
    SITE_EXIT,
    SITE_LATENCY,
    MARKER_SITE_COUNT
};

enum { NO_NODE = UINT32_MAX };

struct calltree {
    struct interner sites; /* Each key is a module's id and an address. */
    struct interner nodes; /* Each key is the parent node, or NO_NODE for a root, and a site. */
    GArray *site_facts;
    uint64_t stacks_seen;
};

static inline uint32_t calltree_site_module(uint64_t site_key)
{
    return site_key >> (64 - MODULE_ID_BITS);
}

static inline uint64_t calltree_site_addr(uint64_t site_key)
{
    return site_key << MODULE_ID_BITS >> MODULE_ID_BITS;
}

static inline uint32_t calltree_parent(const struct calltree *tree, uint32_t node)
{
    return (uint32_t)(tree->nodes.keys[node] >> 32);
}

static inline uint32_t calltree_node_site(const struct calltree *tree, uint32_t node)
{
    return (uint32_t)tree->nodes.keys[node];
}

void calltree_init(struct calltree *tree);
void calltree_clear(struct calltree *tree);
/* These return the number of a site or a node, which they add if it is new. */
uint32_t calltree_site(struct calltree *tree, const struct module_file *module, uint64_t addr);
uint32_t calltree_child(struct calltree *tree, uint32_t parent, uint32_t site);
/* Returns the node for `frames`, which are unwind_frames, innermost first, each owned by a
 * module_file. Unless is_whole, the stack is put under SITE_CUT. The runtime's frames are left out,
 * or become SITE_TARE if they are innermost. Very deep recursion is shortened. */
uint32_t calltree_add(struct calltree *tree, const GArray *frames, bool is_whole);
/* Does the same for frames whose outermost was called from the node `caller`. */
uint32_t calltree_add_under(struct calltree *tree, uint32_t caller, const GArray *frames);
