/* cfg: the control-flow graph of one routine. Its nodes are single instructions, called steps, and
 * are identified by their index. Decoding is cheap, so a cfg is made when needed and freed soon
 * after. */
#pragma once

#include "statics/native/call_graph.h"

enum { CFG_NO_STEP = UINT32_MAX };

typedef struct cfg {
    const struct call_graph *graph;
    const struct routine *routine;
    const struct step *steps; /* By rising address. */
    uint32_t count;
    /* The rest is worked out on first use. */
    GArray *decoded, *cases;
    struct transfer **transfers;
    uint8_t *protections;
} Cfg;

/* `routine` must have code, and belong to `graph`. */
struct cfg *cfg_new(const struct call_graph *graph, const struct routine *routine);
void cfg_free(struct cfg *cfg);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cfg, cfg_free)

/* Returns the index of the step at `addr`, or CFG_NO_STEP. */
uint32_t cfg_find(const struct cfg *cfg, uint64_t addr);
/* Returns the full decoding of a step, which lives as long as the cfg. */
const struct transfer *cfg_transfer(struct cfg *cfg, uint32_t index);
/* Whether the step is a tail call: a jump that leaves the routine. */
bool cfg_leaves_at(struct cfg *cfg, uint32_t index);

/* The steps that may follow a step. Read them with `successor`. */
struct successors {
    /* The next step and a branch's target, as far as they exist. */
    uint32_t near[2];
    /* For an indirect jump, the cases of the switch. */
    const uint32_t *cases;
    uint32_t count;
};

/* Returns the steps that may run right after the step at `index`. */
struct successors cfg_successors(struct cfg *cfg, uint32_t index);

static inline uint32_t successor(const struct successors *successors, uint32_t number)
{
    return successors->cases ? successors->cases[number] : successors->near[number];
}
