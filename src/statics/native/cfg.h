/* body: the instructions of one routine, and the ways from each to the next. */
#pragma once

#include "statics/native/call_graph.h"

enum { BODY_NO_STEP = UINT32_MAX };

typedef struct body {
    const struct code *code;
    const struct routine *routine;
    const struct step *steps; /* By rising address. */
    uint32_t count;
    /* The rest is found when first needed. */
    GArray *decoded, *cases;
    struct transfer **transfers;
    uint8_t *protections;
} Body;

struct body *body_new(const struct code *code, const struct routine *routine);
void body_free(struct body *body);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Body, body_free)

uint32_t body_find(const struct body *body, uint64_t addr); /* The step there, or none. */
const struct transfer *body_transfer(struct body *body, uint32_t index);
/* Whether the step passes control to another function, never to get it back. */
bool body_leaves_at(struct body *body, uint32_t index);

/* Where control may go after a step. */
struct successors {
    uint32_t near[2];
    const uint32_t *cases;
    uint32_t count;
};

struct successors body_successors(struct body *body, uint32_t index);

static inline uint32_t successor(const struct successors *successors, uint32_t number)
{
    return successors->cases ? successors->cases[number] : successors->near[number];
}
