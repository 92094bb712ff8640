#include "decode/prologue.h"

#include <Zydis/Zydis.h>

static struct prologue_instruction with_effect(enum prologue_effect effect, uint64_t value)
{
    return (struct prologue_instruction){ .effect = effect, .value = value };
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

static struct prologue_instruction push(const ZydisDecodedOperand *operand)
{
    static const ZydisRegister callee_saved[] = {
        [3] = ZYDIS_REGISTER_RBX,  [6] = ZYDIS_REGISTER_RBP,  [12] = ZYDIS_REGISTER_R12,
        [13] = ZYDIS_REGISTER_R13, [14] = ZYDIS_REGISTER_R14, [15] = ZYDIS_REGISTER_R15,
    };
    for (size_t i = 0; i < sizeof callee_saved / sizeof *callee_saved; i++)
        if (is_register(operand, callee_saved[i]))
            return with_effect(PROLOGUE_SAVE, i);
    return with_effect(PROLOGUE_GROW, sizeof(uint64_t));
}

static struct prologue_instruction add_to_sp(int64_t bytes)
{
    return bytes < 0 ? with_effect(PROLOGUE_GROW, -bytes) : with_effect(PROLOGUE_NOTHING, 0);
}

static struct prologue_instruction set_sp(ZydisMnemonic mnemonic, const ZydisDecodedOperand *source)
{
    bool is_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    bool is_offset = mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index == ZYDIS_REGISTER_NONE;
    if (mnemonic == ZYDIS_MNEMONIC_SUB && is_constant)
        return add_to_sp(-source->imm.value.s);
    if (mnemonic == ZYDIS_MNEMONIC_ADD && is_constant)
        return add_to_sp(source->imm.value.s);
    if (is_offset && source->mem.base == ZYDIS_REGISTER_RSP)
        return add_to_sp(source->mem.disp.value);
    /* An epilogue restores the stack pointer from the frame pointer. */
    if ((is_offset && source->mem.base == ZYDIS_REGISTER_RBP) ||
        (mnemonic == ZYDIS_MNEMONIC_MOV && is_register(source, ZYDIS_REGISTER_RBP)))
        return with_effect(PROLOGUE_NOTHING, 0);
    return with_effect(PROLOGUE_GROW_UNKNOWN, 0);
}

static struct prologue_instruction classify(const ZydisDecodedInstruction *decoded,
                                            const ZydisDecodedOperand *operands, uint64_t next_addr)
{
    uint64_t target = decoded->raw.imm[0].is_relative ? next_addr + decoded->raw.imm[0].value.s : 0;
    ZydisInstructionCategory category = decoded->meta.category;
    ZydisMnemonic mnemonic = decoded->mnemonic;
    if (category == ZYDIS_CATEGORY_CALL)
        return with_effect(PROLOGUE_CALL, target);
    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR)
        return with_effect(PROLOGUE_JUMP, target);
    if (category == ZYDIS_CATEGORY_RET)
        return with_effect(PROLOGUE_RETURN, 0);
    if (category == ZYDIS_CATEGORY_PUSH)
        return push(&operands[0]);
    if (decoded->operand_count_visible < 2)
        return with_effect(PROLOGUE_NOTHING, 0);
    if (is_register(&operands[0], ZYDIS_REGISTER_RSP) &&
        operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        return set_sp(mnemonic, &operands[1]);
    if (mnemonic == ZYDIS_MNEMONIC_MOV && is_register(&operands[0], ZYDIS_REGISTER_RBP) &&
        is_register(&operands[1], ZYDIS_REGISTER_RSP))
        return with_effect(PROLOGUE_SET_FP, 0);
    if (mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.base == ZYDIS_REGISTER_RIP)
        return with_effect(PROLOGUE_ADDRESS, next_addr + operands[1].mem.disp.value);
    return with_effect(PROLOGUE_NOTHING, 0);
}

bool prologue_decode(const uint8_t *code, size_t size_bytes, uint64_t addr,
                     struct prologue_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size_bytes, &decoded, operands)))
        return false;
    *instruction = classify(&decoded, operands, addr + decoded.length);
    instruction->size_bytes = decoded.length;
    return true;
}
