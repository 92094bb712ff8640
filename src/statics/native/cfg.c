#include "statics/native/cfg.h"

#include "binary/addresses.h"

struct cfg *cfg_new(const struct call_graph *graph, const struct routine *routine)
{
    enum { USUAL_STEP_BYTES = 3 };
    GArray *decoded = g_array_sized_new(false, false, sizeof(struct step),
                                        routine->symbol->size_bytes / USUAL_STEP_BYTES);
    for (const GSList *each = routine->parts; each; each = each->next) {
        const struct symbol *part = each->data;
        size_t size_bytes = 0;
        const uint8_t *bytes = binary_bytes_at(routine->binary, part->addr, &size_bytes);
        steps_decode(graph->steps, bytes, MIN(size_bytes, part->size_bytes), part->addr, decoded);
    }
    struct cfg *cfg = g_new(struct cfg, 1);
    *cfg = (struct cfg){ graph, routine, (const struct step *)decoded->data, decoded->len,
                         .decoded = decoded };
    return cfg;
}

void cfg_free(struct cfg *cfg)
{
    for (uint32_t i = 0; cfg->transfers && i < cfg->count; i++)
        g_free(cfg->transfers[i]);
    g_free(cfg->transfers);
    g_free(cfg->protections);
    if (cfg->cases)
        g_array_unref(cfg->cases);
    g_array_unref(cfg->decoded);
    g_free(cfg);
}

uint32_t cfg_find(const struct cfg *cfg, uint64_t addr)
{
    size_t index = addresses_below(cfg->decoded, addr);
    return index < cfg->count && cfg->steps[index].addr == addr ? index : CFG_NO_STEP;
}

const struct transfer *cfg_transfer(struct cfg *cfg, uint32_t index)
{
    if (!cfg->transfers)
        cfg->transfers = g_new0(struct transfer *, cfg->count);
    if (!cfg->transfers[index]) {
        struct transfer transfer = step_transfer(&cfg->steps[index]);
        cfg->transfers[index] = g_memdup2(&transfer, sizeof transfer);
    }
    return cfg->transfers[index];
}

/* Whether control can fall through to the next step. */
static bool goes_on(const struct cfg *cfg, uint32_t index)
{
    const struct step *step = &cfg->steps[index];
    if (step->flow > FLOW_CALL || index + 1 == cfg->count ||
        step[1].addr != step->addr + step->size_bytes)
        return false;
    const struct routine *callee =
        step->flow == FLOW_CALL ? call_graph_callee(cfg->graph, cfg->routine, step) : NULL;
    return !callee || callee->effect != EFFECT_NO_RETURN;
}

static uint32_t branch_target(const struct cfg *cfg, const struct step *step)
{
    return step->is_direct && step->flow != FLOW_CALL ? cfg_find(cfg, step->target) : CFG_NO_STEP;
}

/* We do not read jump tables. Instead, every step that nothing else leads to is taken for a case of
 * each switch in the routine. */
static const GArray *cases_of(struct cfg *cfg)
{
    if (cfg->cases)
        return cfg->cases;
    g_autofree bool *is_target = g_new0(bool, cfg->count);
    for (uint32_t i = 0; i < cfg->count; i++) {
        uint32_t target = branch_target(cfg, &cfg->steps[i]);
        if (target != CFG_NO_STEP)
            is_target[target] = true;
    }
    cfg->cases = g_array_new(false, false, sizeof(uint32_t));
    bool is_reached = false;
    for (uint32_t i = 0; i < cfg->count; i++) {
        is_reached |= is_target[i] || cfg->steps[i].addr == cfg->routine->symbol->addr;
        if (!is_reached && cfg->steps[i].is_filler)
            continue;
        if (!is_reached)
            g_array_append_val(cfg->cases, i);
        is_reached = goes_on(cfg, i);
    }
    return cfg->cases;
}

static bool is_switch(struct cfg *cfg, const struct step *step)
{
    return step->flow == FLOW_JUMP && !step->target && cases_of(cfg)->len > 0;
}

bool cfg_leaves_at(struct cfg *cfg, uint32_t index)
{
    const struct step *step = &cfg->steps[index];
    return (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) &&
           branch_target(cfg, step) == CFG_NO_STEP && !is_switch(cfg, step);
}

struct successors cfg_successors(struct cfg *cfg, uint32_t index)
{
    const struct step *step = &cfg->steps[index];
    if (is_switch(cfg, step))
        return (struct successors){ .cases = (uint32_t *)cfg->cases->data,
                                    .count = cfg->cases->len };
    struct successors successors = { 0 };
    if (goes_on(cfg, index))
        successors.near[successors.count++] = index + 1;
    uint32_t target = branch_target(cfg, step);
    if (target != CFG_NO_STEP)
        successors.near[successors.count++] = target;
    return successors;
}
