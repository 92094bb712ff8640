/* calltree: every distinct stack of a recording, by address. Names come later, so that taking a
 * sample never waits for debug data. */
#pragma once

#include "base/interner.h"
#include "binary/functions/symtab.h"
#include "record/target/module.h"

/* A site is an address in an image. These come first, and belong to no image. */
enum { SITE_CUT, SITE_RECURSION, SITE_UNSAMPLED, SITE_TARE, SITE_EXIT, MARKER_SITE_COUNT };

enum { NO_NODE = UINT32_MAX };

struct calltree {
    struct interner sites; /* The image's id and the address. */
    struct interner nodes; /* The parent and the site. */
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
uint32_t calltree_site(struct calltree *tree, const struct module_file *module, uint64_t addr);
uint32_t calltree_child(struct calltree *tree, uint32_t parent, uint32_t site);
/* The node of a stack of unwind_frames, whose owners are images. */
uint32_t calltree_add(struct calltree *tree, const GArray *frames, bool is_whole);
