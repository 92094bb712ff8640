#include "statics/native/cfg.h"

#include "binary/addresses.h"

struct body *body_new(const struct code *code, const struct routine *routine)
{
    enum { USUAL_STEP_BYTES = 3 };
    GArray *decoded = g_array_sized_new(false, false, sizeof(struct step),
                                        routine->symbol->size_bytes / USUAL_STEP_BYTES);
    for (const GSList *each = routine->parts; each; each = each->next) {
        const struct symbol *part = each->data;
        size_t size_bytes = 0;
        const uint8_t *bytes = binary_bytes_at(routine->binary, part->addr, &size_bytes);
        steps_decode(code->steps, bytes, MIN(size_bytes, part->size_bytes), part->addr, decoded);
    }
    struct body *body = g_new(struct body, 1);
    *body = (struct body){ code, routine, (const struct step *)decoded->data, decoded->len,
                           .decoded = decoded };
    return body;
}

void body_free(struct body *body)
{
    for (uint32_t i = 0; body->transfers && i < body->count; i++)
        g_free(body->transfers[i]);
    g_free(body->transfers);
    g_free(body->protections);
    if (body->cases)
        g_array_unref(body->cases);
    g_array_unref(body->decoded);
    g_free(body);
}

uint32_t body_find(const struct body *body, uint64_t addr)
{
    size_t index = addresses_below(body->decoded, addr);
    return index < body->count && body->steps[index].addr == addr ? index : BODY_NO_STEP;
}

const struct transfer *body_transfer(struct body *body, uint32_t index)
{
    if (!body->transfers)
        body->transfers = g_new0(struct transfer *, body->count);
    if (!body->transfers[index]) {
        struct transfer transfer = step_transfer(&body->steps[index]);
        body->transfers[index] = g_memdup2(&transfer, sizeof transfer);
    }
    return body->transfers[index];
}

static bool goes_on(const struct body *body, uint32_t index)
{
    const struct step *step = &body->steps[index];
    if (step->flow > FLOW_CALL || index + 1 == body->count ||
        step[1].addr != step->addr + step->size_bytes)
        return false;
    const struct routine *callee =
        step->flow == FLOW_CALL ? code_callee(body->code, body->routine, step) : NULL;
    return !callee || callee->duty != DUTY_NO_RETURN;
}

static uint32_t branch_target(const struct body *body, const struct step *step)
{
    return step->is_direct && step->flow != FLOW_CALL ? body_find(body, step->target)
                                                      : BODY_NO_STEP;
}

/* The cases of a switch are taken to be the steps that nothing else leads to. */
static const GArray *cases_of(struct body *body)
{
    if (body->cases)
        return body->cases;
    g_autofree bool *is_target = g_new0(bool, body->count);
    for (uint32_t i = 0; i < body->count; i++) {
        uint32_t target = branch_target(body, &body->steps[i]);
        if (target != BODY_NO_STEP)
            is_target[target] = true;
    }
    body->cases = g_array_new(false, false, sizeof(uint32_t));
    bool is_reached = false;
    for (uint32_t i = 0; i < body->count; i++) {
        is_reached |= is_target[i] || body->steps[i].addr == body->routine->symbol->addr;
        if (!is_reached && body->steps[i].is_filler)
            continue;
        if (!is_reached)
            g_array_append_val(body->cases, i);
        is_reached = goes_on(body, i);
    }
    return body->cases;
}

static bool is_switch(struct body *body, const struct step *step)
{
    return step->flow == FLOW_JUMP && !step->target && cases_of(body)->len > 0;
}

bool body_leaves_at(struct body *body, uint32_t index)
{
    const struct step *step = &body->steps[index];
    return (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) &&
           branch_target(body, step) == BODY_NO_STEP && !is_switch(body, step);
}

struct successors body_successors(struct body *body, uint32_t index)
{
    const struct step *step = &body->steps[index];
    if (is_switch(body, step))
        return (struct successors){ .cases = (uint32_t *)body->cases->data,
                                    .count = body->cases->len };
    struct successors successors = { 0 };
    if (goes_on(body, index))
        successors.near[successors.count++] = index + 1;
    uint32_t target = branch_target(body, step);
    if (target != BODY_NO_STEP)
        successors.near[successors.count++] = target;
    return successors;
}
