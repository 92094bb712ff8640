/* bytecode: the instructions of one JVM method. */
#pragma once

#include "statics/jvm/class_file.h"

/* The opcodes that the audit looks for. Short and wide forms, such as aload_0 and goto_w, are
 * decoded as the plain form. */
enum opcode {
    OP_ACONST_NULL = 0x01,
    OP_ICONST_0 = 0x03,
    OP_LDC = 0x12,
    OP_ALOAD = 0x19,
    OP_AALOAD = 0x32,
    OP_ASTORE = 0x3a,
    OP_IASTORE = 0x4f, /* The array stores run from this one to OP_SASTORE. */
    OP_SASTORE = 0x56,
    OP_DUP = 0x59,
    OP_SWAP = 0x5f,
    OP_IINC = 0x84,
    OP_IFEQ = 0x99,
    OP_IF_ACMPEQ = 0xa5,
    OP_IF_ACMPNE,
    OP_GOTO,
    OP_JSR,
    OP_RET,
    OP_TABLESWITCH,
    OP_LOOKUPSWITCH,
    OP_ARETURN = 0xb0,
    OP_RETURN,
    OP_GETSTATIC,
    OP_PUTSTATIC,
    OP_GETFIELD,
    OP_PUTFIELD,
    OP_INVOKEVIRTUAL,
    OP_INVOKESPECIAL,
    OP_INVOKESTATIC,
    OP_INVOKEINTERFACE,
    OP_INVOKEDYNAMIC,
    OP_NEW,
    OP_NEWARRAY,
    OP_ANEWARRAY,
    OP_ATHROW = 0xbf,
    OP_CHECKCAST,
    OP_MONITORENTER = 0xc2,
    OP_MONITOREXIT,
    OP_MULTIANEWARRAY = 0xc5,
    OP_IFNULL,
    OP_IFNONNULL,
    /* These are not real instructions. They stand for the other sources of a value. */
    OP_THIS = 0xf0,
    OP_PARAMETER,
    OP_CAUGHT,
};

struct jvm_instruction {
    /* The constant that it refers to, checked to be of the right kind. May be NULL. */
    const struct class_constant *constant;
    uint16_t pc;
    uint16_t local;
    uint16_t pops; /* How many stack slots it pops. This is 0 for swap and all forms of dup. */
    uint8_t pushes, opcode;
    uint32_t first_target, target_count; /* See bytecode_target. */
};

/* A decoded method. It must not outlive its class file. */
typedef struct bytecode {
    const struct class_member *method;
    struct jvm_instruction *instructions;
    unsigned count;
    GArray *targets;
    uint16_t *numbers; /* Maps a pc to the index of its instruction. */
} Bytecode;

/* Decodes a method that has code. Fails if an instruction is cut short or unknown, or if a jump or
 * handler leads to no instruction. That is much less than the JVM's verifier checks. */
struct bytecode *bytecode_read(const struct class_file *class, const struct class_member *method,
                               GError **err);
void bytecode_free(struct bytecode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bytecode, bytecode_free)

/* Returns the index of the instruction at `pc`, which must come from an exception handler's entry.
 * For the end of the code it returns `count`. */
unsigned bytecode_number(const struct bytecode *code, unsigned pc);
/* Returns the index of the instruction that is the nth target of `jump`. */
unsigned bytecode_target(const struct bytecode *code, const struct jvm_instruction *jump,
                         unsigned n);
bool bytecode_falls_through(const struct jvm_instruction *instruction);

static inline bool bytecode_is_call(const struct jvm_instruction *instruction)
{
    return instruction->opcode >= OP_INVOKEVIRTUAL && instruction->opcode <= OP_INVOKEINTERFACE;
}
