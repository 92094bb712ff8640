#include "patch/x86_64/hit.h"

#include "patch/x86_64/emit.h"

enum { WORD_BYTES = sizeof(uint64_t) };

static const uint8_t skip_red_zone[] = { 0x48, 0x8d, 0x64, 0x24, 0x80 };
static const uint8_t push[] = { 0x68 };
static const uint8_t call_through[2 + DISTANCE_BYTES] = { 0xff, 0x15 };
static const uint8_t restore_sp[] = { 0x48, 0x8d, 0xa4, 0x24, 0x88, 0, 0, 0 };

static void emit_hit(struct plan *plan, uint64_t addr, uint32_t argument)
{
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, 0);
    plan_builder_put(plan, skip_red_zone, sizeof skip_red_zone);
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, DETOUR_RED_ZONE_BYTES);
    plan_builder_put(plan, push, sizeof push);
    plan_builder_put(plan, &argument, sizeof argument);
    plan_builder_origin(plan, ORIGIN_COUNTER, addr, DETOUR_RED_ZONE_BYTES + WORD_BYTES);
    plan_builder_put(plan, call_through, sizeof call_through);
    emit_aim_at_area(plan, plan_builder_offset(plan) - DISTANCE_BYTES,
                     TRAMPOLINE_CALL_DETOUR * WORD_BYTES);
    plan_builder_put(plan, restore_sp, sizeof restore_sp);
}

void hit_emit_probe(struct plan *plan, uint64_t addr, uint32_t description)
{
    uint32_t return_offset = plan_builder_offset(plan) + sizeof skip_red_zone + sizeof push +
                             sizeof(uint32_t) + sizeof call_through;
    emit_hit(plan, addr, return_offset - description);
}

void hit_emit_intercept(struct plan *plan, uint64_t addr, enum detour_intercept kind)
{
    emit_hit(plan, addr, kind);
}
