#include "decode/step.h"

#include <Zydis/Zydis.h>
#include <string.h>

const struct convention step_convention = {
    .arguments = { GPR_DI, GPR_SI, GPR_DX, GPR_CX, GPR_R8, GPR_R9 },
    .result = GPR_AX,
    .results = 1U << GPR_AX | 1U << GPR_DX,
    .preserved = 1U << GPR_BX | 1U << GPR_BP | 0xf000, /* 0xf000 is r12 to r15. */
};

struct steps {
    struct insn_decoder *decoder;
};

struct steps *steps_new(void)
{
    struct steps *steps = g_new(struct steps, 1);
    steps->decoder = insn_decoder_new();
    return steps;
}

void steps_free(struct steps *steps)
{
    insn_decoder_free(steps->decoder);
    g_free(steps);
}

/* Returns the 32-bit displacement of the memory operand, or 0. struct insn holds it only if the
 * instruction has no wide immediate as well, so otherwise it is read from the encoding. */
static int64_t displacement_of(const struct insn *insn, const uint8_t *bytes)
{
    if (insn->traits & INSN_ABSOLUTE)
        return (int64_t)insn->immediate;
    const uint8_t *modrm = bytes + insn->modrm_offset;
    if (!insn->immediate || !insn->modrm_offset || *modrm >> 6 == 3)
        return 0;
    bool has_sib = (*modrm & 7) == 4;
    int32_t displacement = 0;
    if (*modrm >> 6 == 2 || (*modrm >> 6 == 0 && has_sib && (modrm[1] & 7) == 5))
        memcpy(&displacement, modrm + 1 + has_sib, sizeof displacement);
    return displacement;
}

static void read_prefixes(const struct insn *insn, struct step *step)
{
    enum { FS = 0x64, OPERAND_SIZE = 0x66, LOCK = 0xf0, XCHG = 0x86 };
    const uint8_t *at = step->bytes;
    for (; at + 1 < step->bytes + insn->size_bytes &&
           (*at == FS || *at == OPERAND_SIZE || *at == LOCK);
         at++) {
        step->is_thread_relative |= *at == FS;
        step->is_atomic |= *at == LOCK;
    }
    if (insn->modrm_offset && insn->modrm_offset - (at - step->bytes) <= 1 + (*at >> 4 == 4))
        step->is_atomic |= (step->bytes[insn->modrm_offset - 1] & ~1) == XCHG &&
                           step->bytes[insn->modrm_offset] >> 6 != 3;
}

/* A linker turns the load of a thread-local variable's offset into `mov $-8, %rax`. Only a later
 * use of fs, by `user`, distinguishes that from any other number. */
static void mark_thread_offset(struct step *user, const struct step *first)
{
    enum { MOVE_BYTES = 7, HORIZON = 8 };
    for (struct step *step = user; step > first && user - step < HORIZON;)
        if ((--step)->immediate < 0 && step->size_bytes == MOVE_BYTES && step->bytes[1] == 0xc7 &&
            step->bytes[2] >> 6 == 3)
            step->is_thread_relative = true;
}

/* With -fno-plt, Clang loads a function's address from the GOT and calls the register. */
static void find_called_slot(struct step *call, const struct step *first)
{
    enum { HORIZON = 4, CALL_REGISTER = 0xd0 };
    unsigned modrm = call->bytes[call->size_bytes - 1];
    if (call->size_bytes > 3 || (modrm & ~7) != CALL_REGISTER ||
        call->bytes[call->size_bytes - 2] != 0xff)
        return;
    unsigned called = (modrm & 7) + (call->bytes[0] == 0x41 ? 8 : 0);
    const struct step *load = call;
    while (load > first && call - load < HORIZON && load[-1].flow == FLOW_NEXT && !(--load)->target)
        continue;
    if (load == call || !load->target || step_transfer(load).destination != called)
        return;
    for (const struct step *step = load + 1; step < call; step++)
        if (step_transfer(step).clobbered >> called & 1)
            return;
    call->target = load->target;
    /* The linker may have turned the load into a lea. */
    call->is_direct = step_transfer(load).takes_address;
}

void steps_decode(struct steps *steps, const uint8_t *bytes, size_t size_bytes, uint64_t addr,
                  GArray *decoded)
{
    bool has_frame = false;
    struct insn insn;
    for (size_t at = 0; at < size_bytes; at += insn.size_bytes) {
        const uint8_t *own = bytes + at;
        insn_decode(steps->decoder, own, size_bytes - at, addr + at, &insn);
        struct step step = {
            .addr = insn.addr,
            .target = insn.traits & (INSN_DIRECT | INSN_PC_RELATIVE) ? insn.target : 0,
            .displacement = displacement_of(&insn, own),
            .immediate = insn.traits & INSN_ABSOLUTE ? 0 : (int64_t)insn.immediate,
            .bytes = own,
            .flow = insn.flow,
            .size_bytes = insn.size_bytes,
            .is_direct = insn.traits & INSN_DIRECT,
            .is_filler = insn.traits & INSN_FILLER,
            .is_taken_if_zero = insn.flow == FLOW_BRANCH && (own[0] == 0x74 || own[1] == 0x84),
            .has_frame = has_frame,
        };
        read_prefixes(&insn, &step);
        has_frame |= insn.size_bytes == 3 && memcmp(own, "\x48\x89\xe5", 3) == 0;
        g_array_append_val(decoded, step);
        struct step *first = (struct step *)decoded->data, *last = first + decoded->len - 1;
        if (step.is_thread_relative && step.displacement == 0)
            mark_thread_offset(last, first);
        if (step.flow == FLOW_CALL && !step.target)
            find_called_slot(last, first);
    }
}

static uint8_t place_of_register(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX
                                                                      : PLACE_NONE;
}

static uint32_t set_of(ZydisRegister part)
{
    uint8_t place = place_of_register(part);
    return place == PLACE_NONE ? 0 : 1U << place;
}

static struct access access_of(const ZydisDecodedInstruction *in,
                               const ZydisDecodedOperand *operand, bool has_frame)
{
    ZydisRegister base = operand->mem.base;
    bool has_index = operand->mem.index != ZYDIS_REGISTER_NONE;
    return (struct access){
        .registers = set_of(base) | (operand->mem.scale <= 1 ? set_of(operand->mem.index) : 0),
        .displacement = operand->mem.disp.value,
        .stride_bytes = MAX(MAX(operand->size / 8, operand->mem.scale), 1),
        .is_indexed = has_index,
        .is_local =
            !has_index && (base == ZYDIS_REGISTER_RSP || (has_frame && base == ZYDIS_REGISTER_RBP)),
        .is_read = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .is_exchanged = in->mnemonic == ZYDIS_MNEMONIC_XCHG || in->mnemonic == ZYDIS_MNEMONIC_BTS ||
                        in->mnemonic == ZYDIS_MNEMONIC_CMPXCHG,
    };
}

/* Adds `operand` to the sources if it is wide enough for an address. That is 64 bits in memory, but
 * only 32 in a register, where a program at a fixed address may use the lower half. */
static void add_source(struct transfer *transfer, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32)
        transfer->sources |= set_of(operand->reg.value);
    transfer->takes_word |= operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64;
    transfer->takes_immediate |= operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static void add(struct transfer *transfer, const ZydisDecodedOperand *operands, int sign)
{
    bool is_constant = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (transfer->destination == PLACE_MEMORY || (sign < 0 && !is_constant))
        return;
    add_source(transfer, &operands[0]);
    if (sign > 0)
        add_source(transfer, &operands[1]);
    transfer->offset = is_constant ? sign * operands[1].imm.value.s : 0;
    transfer->adds_index = !is_constant;
}

static void find_sources(struct transfer *transfer, const ZydisDecodedInstruction *in,
                         const ZydisDecodedOperand *operands)
{
    switch (in->meta.category == ZYDIS_CATEGORY_CMOV ? ZYDIS_MNEMONIC_MOV : in->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_XCHG:
    case ZYDIS_MNEMONIC_CMPXCHG:
        add_source(transfer, &operands[1]);
        break;
    case ZYDIS_MNEMONIC_PUSH:
        transfer->destination = PLACE_NONE;
        add_source(transfer, &operands[0]);
        break;
    case ZYDIS_MNEMONIC_LEA:
        transfer->takes_address = true;
        break;
    case ZYDIS_MNEMONIC_ADD:
        add(transfer, operands, 1);
        break;
    case ZYDIS_MNEMONIC_SUB:
        add(transfer, operands, -1);
        break;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        if (transfer->destination != PLACE_MEMORY)
            add_source(transfer, &operands[0]);
        transfer->offset = in->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
        break;
    default:
        break;
    }
}

struct transfer step_transfer(const struct step *step)
{
    struct transfer transfer = { .destination = PLACE_NONE };
    ZydisDecoder zydis;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (step->is_filler || step->is_direct ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis, step->bytes, step->size_bytes, &in, operands)))
        return transfer;
    for (const ZydisDecodedOperand *each = operands; each < operands + in.operand_count; each++) {
        if (each->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            bool is_cmov = in.meta.category == ZYDIS_CATEGORY_CMOV;
            if (!(each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
                transfer.inspected |= set_of(each->reg.value);
            else if (!is_cmov)
                transfer.clobbered |= set_of(each->reg.value);
        } else if (each->type == ZYDIS_OPERAND_TYPE_MEMORY && !transfer.memory.is_written &&
                   (each->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
                    each->mem.base != ZYDIS_REGISTER_RSP)) {
            transfer.memory = access_of(&in, each, step->has_frame);
        }
    }
    if (in.operand_count > 0 && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
        transfer.destination = PLACE_MEMORY;
    else if (in.operand_count > 0 && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        transfer.destination = place_of_register(operands[0].reg.value);
    find_sources(&transfer, &in, operands);
    return transfer;
}
