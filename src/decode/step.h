/* step: instructions as far as they move addresses about and store through them, in terms that fit
 * any processor. */
#pragma once

#include "decode/insn.h"

/* What is quick to find out. */
struct step {
    uint64_t addr;
    uint64_t
        target; /* Where it leads, or else its operand, if that is relative to the step. Or 0. */
    int64_t displacement, immediate; /* Where they are wide enough to be addresses. Or 0. */
    const uint8_t *bytes;
    uint8_t flow, size_bytes;
    bool is_direct, is_filler, is_taken_if_zero, is_atomic;
    bool is_thread_relative; /* Its memory operand, or else its immediate. */
    bool has_frame;          /* The frame pointer has been set. */
};

/* Registers are numbered from 0, and a set of them has a bit for each. */
enum { PLACE_MEMORY = 32, PLACE_NONE };

struct access {
    uint32_t registers; /* Whose sum, with the displacement, is the address. */
    int64_t displacement;
    uint16_t stride_bytes; /* Its width, or the factor of its index if that is more. */
    bool is_indexed; /* It has a second register, or one with a factor, which is not among those. */
    bool is_local;   /* It is a fixed place in the function's frame. */
    bool is_read, is_written, is_exchanged;
};

/* The rest. The destination gets whichever of its sources is an address, plus the offset. With
 * sources and no destination, the address goes where it cannot be followed. */
struct transfer {
    uint32_t sources;
    bool takes_word, takes_address, takes_immediate; /* The first two of the memory operand. */
    uint8_t destination;
    int64_t offset;
    bool adds_index;               /* Something unknown is added too. */
    uint32_t clobbered, inspected; /* The registers that it writes, and those that it only reads. */
    struct access memory;
};

enum { CALL_ARGUMENTS = 6 };

struct convention {
    uint8_t arguments[CALL_ARGUMENTS], result;
    uint32_t results, preserved;
};

/* NULL if tare cannot decode this processor's code, and then nothing else here may be used. */
struct steps *steps_new(void);
void steps_free(struct steps *steps);
/* Appends the instructions of one piece of a function, which borrow its bytes. */
void steps_decode(struct steps *steps, const uint8_t *bytes, size_t size_bytes, uint64_t addr,
                  GArray *decoded);
struct transfer step_transfer(const struct step *step); /* Much slower. */
extern const struct convention step_convention;
