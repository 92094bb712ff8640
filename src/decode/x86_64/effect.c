/* Implements insn_effect_of() with a full decode by Zydis. */
#include "decode/insn.h"

#include <Zydis/Zydis.h>

static uint8_t number_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX
                                                                      : OPERAND_OTHER;
}

static uint16_t bit_of(ZydisRegister part)
{
    return (uint16_t)(1U << number_of(part));
}

static uint8_t operand_of(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return number_of(operand->reg.value);
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return OPERAND_OTHER;
    return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? number_of(operand->mem.base)
                                                      : OPERAND_MEMORY;
}

static void classify(const ZydisDecodedInstruction *in, struct insn_effect *effect)
{
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
        effect->operation = OPERATION_MOVE;
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_INC:
        effect->operation = OPERATION_ADD;
        break;
    case ZYDIS_MNEMONIC_SUB:
        effect->operation = OPERATION_SUBTRACT;
        break;
    case ZYDIS_MNEMONIC_CMP:
        effect->operation = OPERATION_COMPARE;
        break;
    default:
        break;
    }
}

struct insn_effect insn_effect_of(const uint8_t *bytes, size_t size_bytes)
{
    struct insn_effect effect = { .first = OPERAND_OTHER,
                                  .second = OPERAND_OTHER,
                                  .base = OPERAND_OTHER,
                                  .index = OPERAND_OTHER };
    ZydisDecoder zydis;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&zydis, bytes, size_bytes, &in, operands)) ||
        in.mnemonic == ZYDIS_MNEMONIC_NOP || in.meta.category == ZYDIS_CATEGORY_PREFETCH)
        return effect;
    for (const ZydisDecodedOperand *each = operands; each < operands + in.operand_count; each++) {
        if (each->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effect.written |= bit_of(each->reg.value);
        if (each->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            effect.constant = each->imm.value.s;
        if (each->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        effect.base = number_of(each->mem.base);
        effect.index = number_of(each->mem.index);
        effect.offset = (int32_t)each->mem.disp.value;
        effect.computes_address = operand_of(each) != OPERAND_MEMORY;
        if (!effect.computes_address) {
            effect.addressing |= bit_of(each->mem.base) | bit_of(each->mem.index);
            effect.memory_bytes = each->size / CHAR_BIT;
        }
    }
    if (in.operand_count_visible > 0)
        effect.first = operand_of(&operands[0]);
    if (in.operand_count_visible > 1)
        effect.second = operand_of(&operands[1]);
    classify(&in, &effect);
    return effect;
}
