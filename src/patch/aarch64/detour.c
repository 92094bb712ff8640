/* Plans detours on AArch64. A probe's nop is as long as a branch, so no other instruction has to
 * move. */
#include "patch/detour.h"

#include "decode/aarch64/word.h"
#include "patch/aarch64/emit.h"

static const uint32_t op_nop = 0xd503201f, op_blr_x16 = 0xd63f0200;
static const uint32_t op_push_x16_x30 = 0xa9bf7bf0, op_pop_x16 = 0xf84107f0;

/* Emits the call to the runtime for one probe. The other half is runtime/aarch64/detour_entry.S,
 * which restores x30 itself. Five instructions are followed by the handler's address and the
 * probe's description. A leading nop keeps those two aligned. */
static void emit_hit(struct plan *plan, struct binary *binary, const struct probe_site *site,
                     const uint8_t *nop)
{
    enum { PUSHED_BYTES = 16 };
    plan_builder_origin(plan, ORIGIN_COUNTER, site->addr, 0);
    emit_word(plan, op_nop);
    emit_transfer(plan, site->addr, nop, plan_builder_offset(plan));
    emit_word(plan, op_push_x16_x30);
    plan_builder_origin(plan, ORIGIN_COUNTER, site->addr, PUSHED_BYTES);
    emit_load(plan, 16, 4 * WORD_BYTES);
    emit_word(plan, op_blr_x16);
    emit_word(plan, op_pop_x16);
    plan_builder_origin(plan, ORIGIN_COUNTER, site->addr, 0);
    emit_branch(plan, site->addr + WORD_BYTES);
    plan_builder_put_word(plan, FIXUP_HANDLER, TRAMPOLINE_CALL_DETOUR);
    detour_describe(plan, binary, site);
}

void machine_detour(struct detours *detours, struct binary *binary, const struct probe_site *sites,
                    size_t count)
{
    struct detour_plan plan = { .plan = plan_builder_new(),
                                .sites = g_array_new(false, false, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < count; i++) {
        size_t size_bytes = 0;
        const uint8_t *bytes = binary_bytes_at(binary, sites[i].addr, &size_bytes);
        if (size_bytes < WORD_BYTES || word_at(bytes) != op_nop || sites[i].addr > INT32_MAX) {
            detours->refusals[i] = "its site is not a nop";
        } else if (i > 0 && sites[i].addr == sites[i - 1].addr) {
            detours->refusals[i] = "another probe has the same site";
        } else {
            emit_hit(plan.plan, binary, &sites[i], bytes);
            g_array_append_val(plan.sites, i);
        }
    }
    plan_builder_finish(plan.plan);
    g_array_append_val(detours->plans, plan);
}
