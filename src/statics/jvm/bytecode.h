/* bytecode: the instructions of one JVM method. */
#pragma once

#include "statics/jvm/class_file.h"

/* Those that tare asks about. Other forms of one instruction, such as aload_0 and goto_w, are
 * given as the plain one. */
enum opcode {
    OP_ACONST_NULL = 0x01,
    OP_ICONST_0 = 0x03,
    OP_LDC = 0x12,
    OP_ALOAD = 0x19,
    OP_AALOAD = 0x32,
    OP_ASTORE = 0x3a,
    OP_IASTORE = 0x4f, /* The first of the stores to arrays, */
    OP_SASTORE = 0x56, /* and the last. */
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
    /* No instructions, but where else a value can come from: */
    OP_THIS = 0xf0,
    OP_PARAMETER,
    OP_CAUGHT,
};

struct instruction {
    const struct class_constant *constant; /* Of the kind that the opcode needs, or NULL. */
    uint16_t pc;
    uint16_t local;
    uint16_t pops; /* Slots of the stack. 0 for the forms of dup, and for swap. */
    uint8_t pushes, opcode;
    uint32_t first_target, target_count; /* See bytecode_target. */
};

/* It lives no longer than its class. */
typedef struct bytecode {
    const struct class_member *method;
    struct instruction *instructions;
    unsigned count;
    GArray *targets;
    uint16_t *numbers; /* By pc. */
} Bytecode;

/* Checks that the instructions are whole, and that jumps and handlers lead to them. That is less
 * than the JVM's verifier does. The method must have code. */
struct bytecode *bytecode_read(const struct class_file *class, const struct class_member *method,
                               GError **err);
void bytecode_free(struct bytecode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bytecode, bytecode_free)

/* The number of the instruction at a pc that a handler gives. The end of the code gives `count`. */
unsigned bytecode_number(const struct bytecode *code, unsigned pc);
/* The number of the instruction that a jump's nth target is. */
unsigned bytecode_target(const struct bytecode *code, const struct instruction *jump, unsigned n);
bool bytecode_falls_through(const struct instruction *instruction);

static inline bool bytecode_is_call(const struct instruction *instruction)
{
    return instruction->opcode >= OP_INVOKEVIRTUAL && instruction->opcode <= OP_INVOKEINTERFACE;
}
