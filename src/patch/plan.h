/* plan: how to change one binary in memory, wherever it is loaded. A plan never changes once made,
 * needs its binary no longer, and threads may share it. */
#pragma once

#include "binary/binary.h"
#include "channel/patch.h"

typedef struct plan Plan;
void plan_free(struct plan *plan); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

size_t plan_code_size(const struct plan *plan);  /* 0 if it changes nothing. */
size_t plan_edit_count(const struct plan *plan); /* At most; linking may leave some out. */
const struct patch_origin *plan_origins(const struct plan *plan, size_t *count);

/* Whether it leads some calls of the module's own functions past their slots in the GOT. */
bool plan_bypasses_got(const struct plan *plan);

/* Where the plan goes in one process. */
struct plan_site {
    uint64_t bias;
    uint64_t area;            /* Page-aligned, within plan_reach() of the whole module. */
    uint32_t counters_offset; /* Of the plan's first counter from the GS base, in bytes. */
    const uint64_t *handlers; /* For hooks: the address that each is led to. */
    /* Whether another module may be the one that supplies this symbol. */
    bool (*is_interposed)(void *context, const char *symbol);
    void *context;
};

uint64_t plan_reach(void); /* How far a jump can go, in bytes. */
/* Fills code, of plan_code_size() bytes, and returns the patch_edits by rising address. */
GArray *plan_link(const struct plan *plan, const struct plan_site *site, uint8_t *code);
