/* Hooks a function on AArch64. One instruction at its entry is replaced by a branch to a stub,
 * which jumps to the handler. The replaced instruction moves to the area, where it is followed by a
 * branch back, so that the handler can call the original function. */
#include "patch/machine.h"

#include "decode/aarch64/word.h"
#include "patch/aarch64/emit.h"

static const uint32_t op_b = 0x14000000, b_distance_mask = 0x03ffffff;
static const uint32_t op_bti = 0xd503241f, bti_kind_mask = 0xc0;
static const uint32_t op_paciasp = 0xd503233f, op_pacibsp = 0xd503237f, pac_to_aut = 0x80;
static const uint32_t op_br_x16 = 0xd61f0200;

static bool is_b(uint32_t insn)
{
    return (insn & ~b_distance_mask) == op_b;
}

static bool signs_return_address(uint32_t insn)
{
    return insn == op_paciasp || insn == op_pacibsp;
}

/* Whether it is a direct branch other than a call, and if so how far it goes. */
static bool is_branch(uint32_t insn, int64_t *distance_bytes)
{
    if (is_b(insn))
        *distance_bytes = word_signed_field(insn, 0, 26) * WORD_BYTES;
    else if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7e000000) == 0x34000000)
        *distance_bytes = word_signed_field(insn, 5, 19) * WORD_BYTES; /* b.cond, cbz, cbnz */
    else if ((insn & 0x7e000000) == 0x36000000)
        *distance_bytes = word_signed_field(insn, 5, 14) * WORD_BYTES; /* tbz, tbnz */
    else
        return false;
    return true;
}

static bool can_move(uint32_t insn)
{
    int64_t distance_bytes;
    bool is_adr = (insn & 0x9f000000) == 0x10000000;
    bool loads_literal = (insn & 0x3b000000) == 0x18000000;
    bool is_call = (insn & 0xfc000000) == 0x94000000 || (insn & 0xfeff0000) == 0xd63f0000;
    bool enters_kernel = (insn & 0xff000000) == 0xd4000000;
    return is_b(insn) || !(is_branch(insn, &distance_bytes) || is_adr || loads_literal || is_call ||
                           enters_kernel);
}

static bool branches_to(const struct hook_request *request, size_t target_offset)
{
    for (size_t offset = 0; offset + WORD_BYTES <= request->size_bytes; offset += WORD_BYTES) {
        int64_t distance_bytes;
        if (is_branch(word_at(request->bytes + offset), &distance_bytes) &&
            offset + distance_bytes == target_offset)
            return true;
    }
    return false;
}

/* Emits the stub that jumps to the handler, and returns its offset. If the function has already
 * signed its return address, the stub undoes that. It changes only x16, which the ABI allows any
 * branch to a function to do. */
static uint32_t emit_stub(struct plan *plan, const struct hook_request *request, uint32_t landing)
{
    uint32_t start = plan_builder_offset(plan);
    if (signs_return_address(landing)) {
        plan_builder_origin(plan, ORIGIN_STAND_IN, request->addr + WORD_BYTES, 0);
        emit_word(plan, landing | pac_to_aut);
    }
    plan_builder_origin(plan, ORIGIN_STAND_IN, request->addr, 0);
    emit_load(plan, 16, 2 * WORD_BYTES);
    emit_word(plan, op_br_x16);
    plan_builder_put_word(plan, FIXUP_HANDLER, request->index);
    return start;
}

static void emit_moved(struct plan *plan, uint32_t insn, uint64_t addr)
{
    plan_builder_origin(plan, ORIGIN_STAND_IN, addr, 0);
    if (is_b(insn)) {
        emit_branch(plan, addr + word_signed_field(insn, 0, 26) * WORD_BYTES);
        return;
    }
    if (word_is_adrp(insn))
        emit_load(plan, insn & 31, 2 * WORD_BYTES);
    else
        emit_word(plan, insn);
    plan_builder_origin(plan, ORIGIN_STAND_IN, addr + WORD_BYTES, 0);
    emit_branch(plan, addr + WORD_BYTES);
    if (word_is_adrp(insn))
        plan_builder_put_word(plan, FIXUP_MODULE_ADDR, word_page(insn, addr));
}

uint32_t machine_hook(struct plan *plan, const struct hook_request *request)
{
    if (request->size_bytes < WORD_BYTES)
        return 0;
    /* A BTI or PAC instruction must stay at the entry, because indirect calls have to land on
     * it. */
    uint32_t first = word_at(request->bytes);
    bool is_landing = (first & ~bti_kind_mask) == op_bti || signs_return_address(first);
    size_t offset = is_landing ? WORD_BYTES : 0;
    if (request->size_bytes < offset + WORD_BYTES)
        return 0;
    uint32_t moved = word_at(request->bytes + offset);
    if (!can_move(moved) || branches_to(request, offset))
        return 0;

    uint64_t addr = request->addr + offset;
    emit_transfer(plan, addr, request->bytes + offset, emit_stub(plan, request, first));
    uint32_t original = plan_builder_offset(plan);
    if (is_landing)
        emit_word(plan, first);
    emit_moved(plan, moved, addr);
    return original;
}
