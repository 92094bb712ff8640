#include "decode/constant_op.h"

#include <Zydis/Zydis.h>

static uint8_t operand_of(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return CONSTANT_OP_IMMEDIATE;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return PLACE_MEMORY;
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return CONSTANT_OP_NO_OPERAND;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX
                                                                      : CONSTANT_OP_NO_OPERAND;
}

static enum constant_op_kind kind_of(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSXD:
        return CONSTANT_OP_COPY;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_SUB: /* It sets the flags as cmp does. Its result is treated as unknown. */
        return CONSTANT_OP_COMPARE;
    case ZYDIS_MNEMONIC_TEST:
        return CONSTANT_OP_TEST;
    case ZYDIS_MNEMONIC_SETZ:
    case ZYDIS_MNEMONIC_SETNZ:
        return CONSTANT_OP_SET;
    case ZYDIS_MNEMONIC_JZ:
    case ZYDIS_MNEMONIC_JNZ:
        return CONSTANT_OP_BRANCH;
    default:
        return CONSTANT_OP_OTHER;
    }
}

struct constant_op constant_op_decode(const struct step *step)
{
    ZydisDecoder zydis;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = { 0 };
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis, step->bytes, step->size_bytes, &in, operands)))
        return (struct constant_op){ .changes_flags = true, .clobbered = UINT32_MAX };
    struct constant_op op = {
        .kind = kind_of(in.mnemonic),
        .left = operand_of(&operands[0]),
        .right = operand_of(&operands[1]),
        .if_zero = in.mnemonic == ZYDIS_MNEMONIC_SETZ || in.mnemonic == ZYDIS_MNEMONIC_JZ,
        .mask = operands[0].size < 32 ? (1U << operands[0].size) - 1 : UINT32_MAX,
    };
    if (op.right == CONSTANT_OP_IMMEDIATE)
        op.immediate = (uint32_t)operands[1].imm.value.u;
    for (const ZydisDecodedOperand *each = operands; each < operands + in.operand_count; each++) {
        if (each->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        op.changes_flags |= each->reg.value == ZYDIS_REGISTER_RFLAGS;
        uint8_t number = operand_of(each);
        if (number < PLACE_MEMORY)
            op.clobbered |= 1U << number;
    }
    /* This is how compilers clear a register. */
    if (in.mnemonic == ZYDIS_MNEMONIC_XOR && op.left == op.right && op.left < PLACE_MEMORY) {
        op.kind = CONSTANT_OP_COPY;
        op.right = CONSTANT_OP_IMMEDIATE;
    }
    return op;
}
