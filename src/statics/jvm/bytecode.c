#include "statics/jvm/bytecode.h"

#include "base/fail.h"

#include <string.h>

enum {
    OP_LDC_W = 0x13,
    OP_LDC2_W,
    OP_ALOAD_0 = 0x2a,
    OP_ASTORE_0 = 0x4b,
    OP_WIDE = 0xc4,
    OP_GOTO_W = 0xc8,
    OP_JSR_W,
    OPCODE_COUNT,
    NO_INSTRUCTION = UINT16_MAX,
};

/* These tables have a digit for each opcode, sixteen to a string: its length in bytes, and the
 * stack slots that it pops and pushes. An instruction that refers to a field or method also pops
 * and pushes the slots of its descriptor. */
// clang-format off
static const char lengths[OPCODE_COUNT + 1] =
    "1111111111111111" "2323322222111111" "1111111111111111" "1111112222211111"
    "1111111111111111" "1111111111111111" "1111111111111111" "1111111111111111"
    "1111311111111111" "1111111113333333" "3333333332111111" "1133333335532311"
    "3311443355";
static const char pops[OPCODE_COUNT + 1] =
    "0000000000000000" "0000000000000000" "0000000000000022" "2222221212111112"
    "2221111222211113" "4343333120000000" "2424242424242424" "2424121223232324"
    "2424011122211122" "2111422441111112" "2222222000111212" "1000111101001111"
    "1111001100";
static const char pushes[OPCODE_COUNT + 1] =
    "0111111112211122" "1111212121111122" "2211112222111112" "1211110000000000"
    "0000000000000000" "0000000000000000" "1212121212121212" "1212121212121212"
    "1212021211212212" "1111111110000000" "0000000000000000" "0000000000011110"
    "1100010000";
// clang-format on

struct decoder {
    const struct class_file *class;
    struct bytecode *code;
    const char *fault;
};

static uint32_t number_at(struct decoder *decoder, size_t pc, size_t size_bytes)
{
    const struct class_member *method = decoder->code->method;
    uint32_t number = 0;
    if (pc + size_bytes > method->code_size_bytes)
        decoder->fault = "an instruction is cut short";
    for (size_t i = 0; i < size_bytes && !decoder->fault; i++)
        number = number << 8 | method->code[pc + i];
    return number;
}

static void add_target(struct decoder *decoder, struct jvm_instruction *jump, int32_t distance)
{
    int64_t pc = (int64_t)jump->pc + distance;
    if (pc < 0 || pc >= decoder->code->method->code_size_bytes)
        decoder->fault = "a jump leads out of the method";
    uint16_t target = pc;
    g_array_append_val(decoder->code->targets, target);
    jump->target_count++;
}

/* Returns the pc of the next instruction. */
static size_t decode_switch(struct decoder *decoder, struct jvm_instruction *jump)
{
    size_t pc = (jump->pc + 4) & ~3;
    bool is_table = jump->opcode == OP_TABLESWITCH;
    add_target(decoder, jump, (int32_t)number_at(decoder, pc, 4));
    int64_t count = (int32_t)number_at(decoder, pc + 4, 4);
    if (is_table)
        count = (int32_t)number_at(decoder, pc + 8, 4) - count + 1;
    if (count < 0)
        decoder->fault = "a switch has a negative number of cases";
    for (pc += is_table ? 12 : 8; count > 0 && !decoder->fault; count--) {
        pc += is_table ? 4 : 8;
        add_target(decoder, jump, (int32_t)number_at(decoder, pc - 4, 4));
    }
    return pc;
}

static enum constant_kind kind_needed_by(uint8_t opcode)
{
    switch (opcode) {
    case OP_GETSTATIC ... OP_PUTFIELD:
        return CONSTANT_FIELD;
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        return CONSTANT_METHOD;
    case OP_INVOKEDYNAMIC:
        return CONSTANT_CALL_SITE;
    case OP_NEW:
        return CONSTANT_CLASS;
    default:
        return CONSTANT_OTHER;
    }
}

static void set_constant(struct decoder *decoder, struct jvm_instruction *instruction,
                         unsigned index)
{
    enum constant_kind kind = kind_needed_by(instruction->opcode);
    if (index >= decoder->class->constant_count ||
        (kind != CONSTANT_OTHER && decoder->class->constants[index].kind != kind)) {
        decoder->fault = "an instruction's constant is missing or of the wrong kind";
        return;
    }
    const struct class_constant *constant = &decoder->class->constants[index];
    bool stores = instruction->opcode == OP_PUTSTATIC || instruction->opcode == OP_PUTFIELD;
    instruction->constant = constant;
    instruction->pops += stores ? constant->value_slots : constant->argument_slots;
    instruction->pushes += stores ? 0 : constant->value_slots;
}

/* Returns the pc of the next instruction. */
static size_t decode(struct decoder *decoder, struct jvm_instruction *instruction)
{
    size_t pc = instruction->pc;
    bool is_wide = number_at(decoder, pc, 1) == OP_WIDE;
    uint8_t opcode = number_at(decoder, pc + is_wide, 1);
    if (opcode >= OPCODE_COUNT) {
        decoder->fault = "an instruction is unknown";
        return pc;
    }
    size_t length = (size_t)(lengths[opcode] - '0') << is_wide;
    instruction->opcode = opcode;
    instruction->pops = pops[opcode] - '0';
    instruction->pushes = pushes[opcode] - '0';
    switch (opcode) {
    case OP_ALOAD:
    case OP_ASTORE:
        instruction->local = number_at(decoder, pc + 1 + is_wide, 1 + is_wide);
        break;
    case OP_ALOAD_0 ... OP_ALOAD_0 + 3:
        instruction->opcode = OP_ALOAD;
        instruction->local = opcode - OP_ALOAD_0;
        break;
    case OP_ASTORE_0 ... OP_ASTORE_0 + 3:
        instruction->opcode = OP_ASTORE;
        instruction->local = opcode - OP_ASTORE_0;
        break;
    case OP_LDC ... OP_LDC2_W:
        instruction->opcode = OP_LDC;
        set_constant(decoder, instruction, number_at(decoder, pc + 1, length - 1));
        break;
    case OP_GETSTATIC ... OP_NEW:
        set_constant(decoder, instruction, number_at(decoder, pc + 1, 2));
        break;
    case OP_IFEQ ... OP_JSR:
    case OP_IFNULL ... OP_IFNONNULL:
        add_target(decoder, instruction, (int16_t)number_at(decoder, pc + 1, 2));
        break;
    case OP_GOTO_W ... OP_JSR_W:
        instruction->opcode = opcode == OP_GOTO_W ? OP_GOTO : OP_JSR;
        add_target(decoder, instruction, (int32_t)number_at(decoder, pc + 1, 4));
        break;
    case OP_TABLESWITCH ... OP_LOOKUPSWITCH:
        return decode_switch(decoder, instruction);
    case OP_MULTIANEWARRAY:
        instruction->pops = number_at(decoder, pc + 3, 1);
        break;
    default:
        break;
    }
    number_at(decoder, pc + length, 0);
    return pc + length;
}

static bool begins_instruction(const struct bytecode *code, unsigned pc)
{
    return pc < code->method->code_size_bytes && code->numbers[pc] != NO_INSTRUCTION;
}

static bool has_sound_targets(const struct bytecode *code)
{
    for (unsigned i = 0; i < code->targets->len; i++)
        if (!begins_instruction(code, g_array_index(code->targets, uint16_t, i)))
            return false;
    const GArray *handlers = code->method->handlers;
    for (unsigned i = 0; handlers && i < handlers->len; i++) {
        struct class_handler handler = g_array_index(handlers, struct class_handler, i);
        if (!begins_instruction(code, handler.start_pc) || handler.start_pc > handler.end_pc ||
            !begins_instruction(code, handler.handler_pc) ||
            !(begins_instruction(code, handler.end_pc) ||
              handler.end_pc == code->method->code_size_bytes))
            return false;
    }
    return true;
}

struct bytecode *bytecode_read(const struct class_file *class, const struct class_member *method,
                               GError **err)
{
    size_t size_bytes = method->code_size_bytes;
    g_autoptr(Bytecode) code = g_new(struct bytecode, 1);
    *code = (struct bytecode){ .method = method,
                               .instructions = g_new(struct jvm_instruction, size_bytes),
                               .targets = g_array_new(false, false, sizeof(uint16_t)),
                               .numbers = g_new(uint16_t, size_bytes + 1) };
    memset(code->numbers, 0xff, size_bytes * sizeof *code->numbers);
    struct decoder decoder = { class, code, NULL };
    for (size_t pc = 0; pc < size_bytes && !decoder.fault; code->count++) {
        struct jvm_instruction *instruction = &code->instructions[code->count];
        *instruction = (struct jvm_instruction){ .pc = pc, .first_target = code->targets->len };
        code->numbers[pc] = code->count;
        pc = decode(&decoder, instruction);
    }
    code->numbers[size_bytes] = code->count;
    if (!decoder.fault && !has_sound_targets(code))
        decoder.fault = "a jump or a handler leads to no instruction";
    if (decoder.fault)
        return fail(err, "in its method %s, %s", method->name, decoder.fault);
    return g_steal_pointer(&code);
}

void bytecode_free(struct bytecode *code)
{
    g_free(code->instructions);
    g_array_unref(code->targets);
    g_free(code->numbers);
    g_free(code);
}

unsigned bytecode_number(const struct bytecode *code, unsigned pc)
{
    return code->numbers[pc];
}

unsigned bytecode_target(const struct bytecode *code, const struct jvm_instruction *jump,
                         unsigned n)
{
    return code->numbers[g_array_index(code->targets, uint16_t, jump->first_target + n)];
}

bool bytecode_falls_through(const struct jvm_instruction *instruction)
{
    uint8_t opcode = instruction->opcode;
    return opcode != OP_GOTO && opcode != OP_ATHROW && (opcode < OP_RET || opcode > OP_RETURN);
}
