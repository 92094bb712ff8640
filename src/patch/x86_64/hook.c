/* Hooks a function on x86-64. Its first five bytes, after any endbr64, are replaced by a jump to a
 * stub, which jumps to the handler. The replaced instructions move to the area, where they are
 * followed by a jump back, so that the handler can call the original function.
 *
 * With a bypass, the entry jumps to a test instead, which falls through to the moved instructions.
 * Their copy then goes on as far as it can, which usually saves the jump back too. */
#include "patch/machine.h"
#include "patch/x86_64/emit.h"

/* The instructions that the jump overwrites. */
struct head {
    uint64_t addr;
    struct insn insns[JUMP_BYTES];
    size_t count;
};

static struct insn decode_at(struct insn_decoder *decoder, const struct hook_request *request,
                             uint64_t addr)
{
    struct insn insn = {
        .addr = addr, .size_bytes = 1, .flow = FLOW_INVALID, .traits = INSN_PINNED
    };
    size_t offset = addr - request->addr;
    if (offset < request->available_bytes)
        insn_decode(decoder, request->bytes + offset, request->available_bytes - offset, addr,
                    &insn);
    return insn;
}

static bool read_head(struct insn_decoder *decoder, const struct hook_request *request,
                      struct head *head)
{
    struct insn insn = decode_at(decoder, request, request->addr);
    *head = (struct head){ .addr = insn.traits & INSN_LANDING ? insn_end(&insn) : insn.addr };
    uint64_t end = head->addr + JUMP_BYTES;
    bool is_reached = true;
    for (uint64_t addr = head->addr; addr < end; addr = insn_end(&insn)) {
        insn = decode_at(decoder, request, addr);
        bool is_own = is_reached && addr < request->addr + request->size_bytes;
        if (!is_own && insn.traits & INSN_FILLER)
            continue;
        if (!is_own || !emit_can_move(&insn) || (insn.flow == FLOW_CALL && insn_end(&insn) < end))
            return false;
        head->insns[head->count++] = insn;
        is_reached = insn_goes_on(&insn);
    }
    return head->count > 0;
}

static bool branches_into(struct insn_decoder *decoder, const struct hook_request *request,
                          const struct head *head)
{
    struct insn insn;
    for (size_t offset = 0; offset < request->size_bytes; offset += insn.size_bytes) {
        insn = decode_at(decoder, request, request->addr + offset);
        bool recurses = insn.flow == FLOW_CALL && insn.target == request->addr;
        if (insn.traits & INSN_DIRECT && insn.target - head->addr < JUMP_BYTES && !recurses)
            return true;
    }
    return false;
}

static uint32_t emit_stub(struct plan *plan, const struct hook_request *request)
{
    static const uint8_t jump_by_next_word[] = { 0xff, 0x25, 2, 0, 0, 0, OP_TRAP, OP_TRAP };
    plan_builder_align(plan, 16, OP_TRAP);
    uint32_t start = plan_builder_offset(plan);
    plan_builder_origin(plan, ORIGIN_STAND_IN, request->addr, 0);
    plan_builder_put(plan, jump_by_next_word, sizeof jump_by_next_word);
    plan_builder_put_word(plan, FIXUP_HANDLER, request->index);
    return start;
}

/* Appends the bypass's test, which branches to `stub` if it fails. Returns its offset. */
static uint32_t emit_bypass(struct plan *plan, const struct hook_request *request, uint32_t stub)
{
    const uint8_t compare_at_rdi[] = { 0x83, 0x3f, (uint8_t)request->bypass.value };
    static const uint8_t jump_if_unequal[2 + DISTANCE_BYTES] = { 0x0f, 0x85 };
    plan_builder_align(plan, CACHE_LINE_BYTES, OP_TRAP);
    uint32_t start = plan_builder_offset(plan);
    plan_builder_put(plan, compare_at_rdi, sizeof compare_at_rdi);
    plan_builder_put(plan, jump_if_unequal, sizeof jump_if_unequal);
    emit_aim_at_area(plan, plan_builder_offset(plan) - DISTANCE_BYTES, stub);
    return start;
}

static void emit_copy(struct plan *plan, const struct hook_request *request,
                      const struct insn *insn)
{
    uint32_t field = emit_moved(plan, insn, request->bytes + (insn->addr - request->addr));
    if (insn->traits & INSN_DIRECT)
        emit_aim_at_module(plan, field, insn->target);
}

static uint32_t emit_original(struct plan *plan, struct insn_decoder *decoder,
                              const struct hook_request *request, const struct head *head)
{
    static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
    uint32_t start = plan_builder_offset(plan);
    plan_builder_put(plan, endbr64, sizeof endbr64);
    for (size_t i = 0; i < head->count; i++)
        emit_copy(plan, request, &head->insns[i]);
    struct insn last = head->insns[head->count - 1];
    while (request->bypass.is_allowed && last.flow <= FLOW_BRANCH &&
           insn_end(&last) < request->addr + request->size_bytes) {
        struct insn next = decode_at(decoder, request, insn_end(&last));
        if (next.flow == FLOW_CALL || !emit_can_move(&next))
            break;
        emit_copy(plan, request, &next);
        last = next;
    }
    if (last.flow <= FLOW_BRANCH)
        emit_aim_at_module(plan, emit_jump(plan, insn_end(&last), 0), insn_end(&last));
    return start;
}

uint32_t machine_hook(struct plan *plan, const struct hook_request *request)
{
    g_autoptr(InsnDecoder) decoder = insn_decoder_new();
    struct head head;
    if (!read_head(decoder, request, &head) || branches_into(decoder, request, &head))
        return 0;
    const struct insn *last = &head.insns[head.count - 1];
    if (insn_goes_on(last) && insn_end(last) < head.addr + JUMP_BYTES)
        return 0;
    struct code_change entry = {
        .addr = head.addr,
        .before = request->bytes + (head.addr - request->addr),
        .size_bytes = JUMP_BYTES,
    };
    uint32_t stub = emit_stub(plan, request);
    emit_transfer(plan, entry, OP_JUMP,
                  request->bypass.is_allowed ? emit_bypass(plan, request, stub) : stub);
    return emit_original(plan, decoder, request, &head);
}
