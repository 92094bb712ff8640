/* step: describes how instructions move addresses between registers and memory, and how they store
 * through them. The statics audit uses this to follow pointers. The terms fit any processor, but
 * only x86-64 is implemented.
 *
 * A step is one instruction. steps_decode() quickly finds the basics of every step, and
 * step_transfer() finds the data flow of those that turn out to matter. */
#pragma once

#include "decode/insn.h"

/* One instruction, with the facts that are cheap to decode. */
struct step {
    uint64_t addr;
    /* The target of a direct branch, or the address of a PC-relative operand. Otherwise 0. */
    uint64_t target;
    int64_t displacement, immediate; /* Each is 0 unless it is wide enough to be an address. */
    const uint8_t *bytes;
    uint8_t flow, size_bytes;
    bool is_direct, is_filler, is_taken_if_zero, is_atomic;
    /* Its memory operand, or else its immediate, is an offset into thread-local storage. */
    bool is_thread_relative;
    bool has_frame; /* An earlier instruction of the decoded bytes has set the frame pointer. */
};

/* An operand is a register's number, counting from 0, or one of these. A set of registers has one
 * bit for each. */
enum { PLACE_MEMORY = 32, PLACE_NONE };

/* The memory operand of a step. */
struct access {
    uint32_t registers; /* The address is the sum of these registers and the displacement. */
    int64_t displacement;
    /* The width of the access, or the scale of its index if that is larger. */
    uint16_t stride_bytes;
    bool is_indexed; /* It has an index register. An index with a scale is not among `registers`. */
    bool is_local;   /* It is at a fixed offset in the function's stack frame. */
    bool is_read, is_written, is_exchanged;
};

/* The data flow of a step. The destination receives whichever source is an address, plus `offset`.
 * If there are sources but the destination is PLACE_NONE, the address escapes to somewhere that
 * cannot be followed. */
struct transfer {
    uint32_t sources;
    /* Sources other than registers: the word in the memory operand, the address of the memory
     * operand, and the immediate. */
    bool takes_word, takes_address, takes_immediate;
    uint8_t destination;
    int64_t offset;
    bool adds_index;               /* An unknown amount is added as well. */
    uint32_t clobbered, inspected; /* The registers that it writes, and those that it only reads. */
    struct access memory;
};

enum { CALL_ARGUMENTS = 6 };

/* The registers of the calling convention. `results` and `preserved` are sets. */
struct convention {
    uint8_t arguments[CALL_ARGUMENTS], result;
    uint32_t results, preserved;
};

/* Returns a decoder, which belongs to one thread. Returns NULL if this processor is not supported,
 * and then nothing else in this header may be used. */
struct steps *steps_new(void);
void steps_free(struct steps *steps);
/* Decodes `bytes`, a function or a cold part that lies at `addr`, and appends a struct step to
 * `decoded` for each instruction. The steps point into `bytes`. */
void steps_decode(struct steps *steps, const uint8_t *bytes, size_t size_bytes, uint64_t addr,
                  GArray *decoded);
/* Returns the data flow of `step`. This is much slower than decoding it. */
struct transfer step_transfer(const struct step *step);
extern const struct convention step_convention;
