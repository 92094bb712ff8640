#include "decode/spin_insn.h"

#include <Zydis/Zydis.h>

static uint32_t set_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? 1U << (whole - ZYDIS_REGISTER_RAX)
               : 0;
}

static enum spin_role role_of(const ZydisDecodedInstruction *in)
{
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_TPAUSE:
    case ZYDIS_MNEMONIC_UMWAIT:
    case ZYDIS_MNEMONIC_MWAITX:
        return SPIN_ROLE_PAUSE;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
        return SPIN_ROLE_TEST;
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return SPIN_ROLE_WORK;
    default:
        break;
    }
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
        return SPIN_ROLE_ARITHMETIC;
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
        return SPIN_ROLE_TEST;
    default:
        return SPIN_ROLE_WORK;
    }
}

static enum insn_flow flow_of(const ZydisDecodedInstruction *in)
{
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_NEXT;
    }
}

static void note_memory(struct spin_insn *insn, const ZydisDecodedInstruction *in,
                        const ZydisDecodedOperand *operand)
{
    ZydisRegister base = operand->mem.base;
    bool is_local = operand->mem.index == ZYDIS_REGISTER_NONE &&
                    (base == ZYDIS_REGISTER_RSP ||
                     (base == ZYDIS_REGISTER_RBP && operand->mem.disp.value < 0) ||
                     operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN);
    if (in->attributes & ZYDIS_ATTRIB_HAS_LOCK || in->mnemonic == ZYDIS_MNEMONIC_XCHG)
        insn->role = SPIN_ROLE_ATOMIC;
    else if (!is_local && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        insn->role = SPIN_ROLE_WORK;
    if (!is_local && in->meta.category != ZYDIS_CATEGORY_WIDENOP &&
        in->mnemonic != ZYDIS_MNEMONIC_NOP)
        insn->addressing |= set_of(base) | set_of(operand->mem.index);
}

struct spin_insn spin_insn_decode(const uint8_t *bytes, size_t size_bytes, uint64_t addr)
{
    ZydisDecoder zydis;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis, bytes, size_bytes, &in, operands)))
        return (struct spin_insn){ .role = SPIN_ROLE_WORK, .size_bytes = 1 };

    struct spin_insn insn = { .role = role_of(&in), .flow = flow_of(&in), .size_bytes = in.length };
    for (const ZydisDecodedOperand *each = operands; each < operands + in.operand_count; each++) {
        if (each->type == ZYDIS_OPERAND_TYPE_MEMORY && each->mem.type == ZYDIS_MEMOP_TYPE_MEM)
            note_memory(&insn, &in, each);
        else if (each->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && each->imm.is_relative)
            insn.target = addr + in.length + each->imm.value.u;
    }
    if (in.meta.category == ZYDIS_CATEGORY_BINARY && insn.role == SPIN_ROLE_ARITHMETIC &&
        operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        insn.advanced = set_of(operands[0].reg.value);
    return insn;
}
