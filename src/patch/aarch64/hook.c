#include "patch/machine.h"

#include <string.h>

enum { INSN_BYTES = 4 };

static const uint32_t op_b = 0x14000000, b_distance_mask = 0x03ffffff;
static const uint32_t op_bti = 0xd503241f, bti_kind_mask = 0xc0;
static const uint32_t op_paciasp = 0xd503233f, op_pacibsp = 0xd503237f, pac_to_aut = 0x80;
static const uint32_t op_ldr_literal = 0x58000000, op_br_x16 = 0xd61f0200;

uint64_t plan_reach(void)
{
    return (1 << 27) - INSN_BYTES;
}

static uint32_t read_insn(const uint8_t *bytes)
{
    uint32_t insn;
    memcpy(&insn, bytes, sizeof insn);
    return insn;
}

static uint32_t branch_by(uint64_t distance_bytes)
{
    return op_b | (distance_bytes / INSN_BYTES & b_distance_mask);
}

void machine_move_target(uint8_t *field, int64_t distance_bytes)
{
    uint32_t insn = branch_by((uint64_t)read_insn(field) * INSN_BYTES + distance_bytes);
    memcpy(field, &insn, sizeof insn);
}

static int64_t signed_bits(uint32_t insn, int low, int count)
{
    return (int32_t)(insn << (32 - low - count)) >> (32 - count);
}

static bool is_b(uint32_t insn)
{
    return (insn & ~b_distance_mask) == op_b;
}

static bool is_adrp(uint32_t insn)
{
    return (insn & 0x9f000000) == 0x90000000;
}

static bool signs_return_address(uint32_t insn)
{
    return insn == op_paciasp || insn == op_pacibsp;
}

/* Whether it is a direct branch other than a call, and if so how far it goes. */
static bool is_branch(uint32_t insn, int64_t *distance_bytes)
{
    if (is_b(insn))
        *distance_bytes = signed_bits(insn, 0, 26) * INSN_BYTES;
    else if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7e000000) == 0x34000000)
        *distance_bytes = signed_bits(insn, 5, 19) * INSN_BYTES; /* b.cond, cbz, cbnz */
    else if ((insn & 0x7e000000) == 0x36000000)
        *distance_bytes = signed_bits(insn, 5, 14) * INSN_BYTES; /* tbz, tbnz */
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
    for (size_t offset = 0; offset + INSN_BYTES <= request->size_bytes; offset += INSN_BYTES) {
        int64_t distance_bytes;
        if (is_branch(read_insn(request->bytes + offset), &distance_bytes) &&
            offset + distance_bytes == target_offset)
            return true;
    }
    return false;
}

static void put(struct plan *plan, uint32_t insn)
{
    draft_put(plan, &insn, sizeof insn);
}

static void put_branch(struct plan *plan, uint64_t addr)
{
    draft_fixup(plan, FIXUP_TO_MODULE, draft_offset(plan));
    put(plan, branch_by(addr - draft_offset(plan)));
}

/* Loads the word that follows the next instruction. */
static void put_load(struct plan *plan, unsigned reg)
{
    put(plan, op_ldr_literal | 2 << 5 | reg);
}

/* x16 is the one register it changes, and the ABI lets any branch to a function do that. */
static uint32_t emit_stub(struct plan *plan, const struct hook_request *request, uint32_t landing)
{
    uint32_t start = draft_offset(plan);
    if (signs_return_address(landing)) {
        draft_origin(plan, ORIGIN_STAND_IN, request->addr + INSN_BYTES, 0);
        put(plan, landing | pac_to_aut);
    }
    draft_origin(plan, ORIGIN_STAND_IN, request->addr, 0);
    put_load(plan, 16);
    put(plan, op_br_x16);
    draft_put_word(plan, FIXUP_HANDLER, request->index);
    return start;
}

static void emit_moved(struct plan *plan, uint32_t insn, uint64_t addr)
{
    draft_origin(plan, ORIGIN_STAND_IN, addr, 0);
    if (is_b(insn)) {
        put_branch(plan, addr + signed_bits(insn, 0, 26) * INSN_BYTES);
        return;
    }
    if (is_adrp(insn))
        put_load(plan, insn & 31);
    else
        put(plan, insn);
    draft_origin(plan, ORIGIN_STAND_IN, addr + INSN_BYTES, 0);
    put_branch(plan, addr + INSN_BYTES);
    if (is_adrp(insn)) {
        int64_t pages = signed_bits(insn, 5, 19) * 4 + (insn >> 29 & 3);
        draft_put_word(plan, FIXUP_MODULE_ADDR, (addr & ~UINT64_C(0xfff)) + pages * 0x1000);
    }
}

uint32_t machine_hook(struct plan *plan, const struct hook_request *request)
{
    if (request->size_bytes < INSN_BYTES)
        return 0;
    /* Indirect calls must still land on these. */
    uint32_t first = read_insn(request->bytes);
    bool is_landing = (first & ~bti_kind_mask) == op_bti || signs_return_address(first);
    size_t offset = is_landing ? INSN_BYTES : 0;
    if (request->size_bytes < offset + INSN_BYTES)
        return 0;
    uint32_t moved = read_insn(request->bytes + offset);
    if (!can_move(moved) || branches_to(request, offset))
        return 0;

    uint64_t addr = request->addr + offset;
    uint32_t branch = branch_by(emit_stub(plan, request, first) - addr);
    draft_change(plan, &(struct change){ .addr = addr,
                                         .before = request->bytes + offset,
                                         .after = (const uint8_t *)&branch,
                                         .size_bytes = sizeof branch,
                                         .leads_to_area = true });
    uint32_t original = draft_offset(plan);
    if (is_landing)
        put(plan, first);
    emit_moved(plan, moved, addr);
    return original;
}
