/* insn: decodes one x86-64 instruction. insn_decode() is fast, and says how the instruction affects
 * control flow and which address it refers to. insn_effect_of() is slow, and says what it does to
 * the registers.
 *
 * An instruction's "field" is the part of its encoding that holds a distance from its own end: the
 * target of a direct branch, or the displacement of a RIP-relative operand. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Where control goes after an instruction. Code relies on the order: the kinds up to FLOW_CALL may
 * reach the next instruction. */
enum insn_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* A conditional branch. */
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
    FLOW_INVALID, /* One byte that does not begin a valid user-mode instruction. */
};

enum insn_trait {
    INSN_DIRECT = 1 << 0,       /* It is a branch or call, and the field gives its target. */
    INSN_PC_RELATIVE = 1 << 1,  /* The field gives the address of its memory operand. */
    INSN_ADDRESS_ONLY = 1 << 2, /* It does not access its memory operand, as with lea. */
    INSN_FILLER = 1 << 3,       /* It is a nop or int3, which tools use as padding. */
    INSN_LANDING = 1 << 4,      /* It is endbr64, the landing pad of indirect branches. */
    INSN_PINNED = 1 << 5,       /* It cannot be moved to another address. */
    INSN_USES_GS = 1 << 6,
    INSN_USES_SP = 1 << 7,     /* An explicit operand uses the stack pointer. */
    INSN_OPENS_FRAME = 1 << 8, /* It pushes a register, or subtracts from the stack pointer. */
    /* It reads a status flag other than carry, which a counter's `inc` preserves. */
    INSN_READS_FLAGS = 1 << 9,
    INSN_SETS_FLAGS = 1 << 10, /* It always overwrites all of those flags. */
    INSN_ABSOLUTE = 1 << 11,   /* `immediate` is the displacement of its memory operand. */
    INSN_READS_CARRY = 1 << 12,
    INSN_SETS_CARRY = 1 << 13,
};

struct insn {
    uint64_t addr;
    uint64_t target;    /* The address that the field refers to, if the instruction has a field. */
    uint64_t immediate; /* A constant that is wide enough to be an address, or 0. */
    uint16_t traits;
    uint8_t flow, size_bytes;
    uint8_t field_offset, field_size_bytes;
    uint8_t modrm_offset; /* The offset of the ModRM byte, or 0 if there is none. */
};

static inline uint64_t insn_end(const struct insn *insn)
{
    return insn->addr + insn->size_bytes;
}

/* Whether control may reach the instruction that follows `insn`. */
static inline bool insn_goes_on(const struct insn *insn)
{
    return insn->flow <= FLOW_CALL;
}

/* The general registers, numbered as in the instruction encoding. */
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
    /* Bit sets of the registers that it writes, and of those that it accesses memory through. */
    uint16_t written, addressing;
    /* An insn_operation. lea counts as a move, and `and` as an addition because it may round an
     * address. */
    uint8_t operation;
    /* The operands, destination first. Each is a register's number, OPERAND_MEMORY or
     * OPERAND_OTHER. */
    uint8_t first, second;
    /* The memory operand is at base + index * scale + offset. A missing register is
     * OPERAND_OTHER. */
    uint8_t base, index;
    int32_t offset;
    uint8_t memory_bytes;  /* The size of the memory access. */
    bool computes_address; /* It is a lea, whose second operand is given as the base register. */
    int64_t constant;      /* Its immediate operand, or 0. */
};

/* A decoder caches what it has seen, so it gets faster with use. It belongs to one thread. */
typedef struct insn_decoder InsnDecoder;
struct insn_decoder *insn_decoder_new(void);
void insn_decoder_free(struct insn_decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InsnDecoder, insn_decoder_free)

/* Decodes the instruction at the start of `bytes` as if it lay at `addr`. `size_bytes` must be at
 * least 1. It never fails: bytes that are not an instruction give FLOW_INVALID. */
void insn_decode(struct insn_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
                 uint64_t addr, struct insn *insn);
/* Code at `addr`. From `bytes` on, `readable_bytes` may be read, which is at least `size_bytes`. */
struct insn_span {
    const uint8_t *bytes;
    size_t size_bytes, readable_bytes;
    uint64_t addr;
};

/* Decodes the span as one sequence into `insns`, which has room for an instruction for each byte,
 * and returns their number. For spans in ascending order, this is several times as fast as
 * insn_decode(). The bytes must not change while the decoder exists. */
size_t insn_decode_all(struct insn_decoder *decoder, struct insn_span span, struct insn *insns);
/* Returns the effect on the registers of the instruction at the start of `bytes`, which must be
 * valid. This is much slower than insn_decode(). */
struct insn_effect insn_effect_of(const uint8_t *bytes, size_t size_bytes);
