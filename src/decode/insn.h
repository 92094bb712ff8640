/* insn: what one x86-64 instruction does to the flow of control, and what it refers to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum insn_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* To the target, or else on to the next. */
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
    FLOW_INVALID, /* One byte that begins no instruction of a user's program. */
};

enum insn_trait {
    INSN_DIRECT = 1 << 0,       /* The field is the distance to where it leads. */
    INSN_PC_RELATIVE = 1 << 1,  /* The field is the distance to its memory operand. */
    INSN_ADDRESS_ONLY = 1 << 2, /* The memory operand is not accessed. */
    INSN_FILLER = 1 << 3,       /* What tools pad with: nop and int3. */
    INSN_LANDING = 1 << 4,      /* endbr64 */
    INSN_PINNED = 1 << 5,       /* It would not be the same at another address. */
    INSN_USES_GS = 1 << 6,
    INSN_USES_SP = 1 << 7,     /* In an operand that is written out. */
    INSN_OPENS_FRAME = 1 << 8, /* Pushes a register, or subtracts from the stack pointer. */
    INSN_READS_FLAGS = 1 << 9, /* Any status flag but carry, which `inc` leaves alone. */
    INSN_SETS_FLAGS = 1 << 10, /* All of those, whatever its operands hold. */
    INSN_ABSOLUTE = 1 << 11,   /* The immediate is part of the memory operand. */
};

struct insn {
    uint64_t addr;
    uint64_t target;    /* What the field refers to, if it is direct or pc-relative. */
    uint64_t immediate; /* An operand wide enough to be an address, or 0. */
    uint16_t traits;
    uint8_t flow, size_bytes;
    uint8_t field_offset, field_size_bytes;
    uint8_t modrm_offset; /* 0 if it has no such byte. */
};

static inline uint64_t insn_end(const struct insn *insn)
{
    return insn->addr + insn->size_bytes;
}

static inline bool insn_goes_on(const struct insn *insn)
{
    return insn->flow <= FLOW_CALL;
}

/* What an instruction does with the general registers, which are numbered as in its encoding. */
enum insn_register {
    GPR_AX,
    GPR_CX,
    GPR_DX,
    GPR_BX,
    GPR_SP,
    GPR_BP,
    GPR_SI,
    GPR_DI,
    GPR_R8,
    GPR_R9,
    GPR_R10,
    GPR_R11,
    GPR_COUNT = 16
};
/* Sets of registers, by the System V calling convention. */
enum {
    GPR_ARGUMENTS =
        1 << GPR_DI | 1 << GPR_SI | 1 << GPR_DX | 1 << GPR_CX | 1 << GPR_R8 | 1 << GPR_R9,
    GPR_SCRATCH = GPR_ARGUMENTS | 1 << GPR_AX | 1 << GPR_R10 | 1 << GPR_R11,
};
enum { OPERAND_MEMORY = GPR_COUNT, OPERAND_OTHER };
enum insn_operation {
    OPERATION_OTHER,
    OPERATION_MOVE,
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_COMPARE
};

struct insn_effect {
    uint16_t written, addressing; /* One bit for each register. The second point to memory. */
    uint8_t operation;            /* Here lea is a move, and rounding an addition. */
    uint8_t first, second;        /* The operands, destination first. */
    /* The memory operand is at base + index * scale + offset. Where it lacks a register, that is
     * OPERAND_OTHER. */
    uint8_t base, index;
    int32_t offset;
    uint8_t memory_bytes;  /* How much it accesses there. */
    bool computes_address; /* It is a lea, whose second operand is given as the base register. */
    int64_t constant;      /* Its immediate operand, or 0. */
};

/* A decoder gets faster as it is used, and belongs to one thread. */
typedef struct insn_decoder InsnDecoder;
struct insn_decoder *insn_decoder_new(void);
void insn_decoder_free(struct insn_decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InsnDecoder, insn_decoder_free)

/* Decodes the first of these bytes, of which there is at least one, as if they lay at addr. */
void insn_decode(struct insn_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
                 uint64_t addr, struct insn *insn);
/* Much slower. The instruction must be valid. */
struct insn_effect insn_effect_of(const uint8_t *bytes, size_t size_bytes);
