/* state: the registers of one frame. Most saved registers are never needed, so a state records
 * where they are stored, and reads them on demand. */
#pragma once

#include "unwind/target.h"

struct state {
    const struct unwind_target *target;
    uint64_t value[REGISTER_COUNT]; /* When sp is unknown, its entry still holds a lower bound. */
    uint64_t known;                 /* A bit for each register that is known. */
    /* A bit for each known register whose `value` is the address at which it is stored. */
    uint64_t in_memory;
    bool is_exact; /* pc is the next instruction to run, and not a return address. */
};

static inline uint64_t register_bit(int reg)
{
    return UINT64_C(1) << reg;
}

/* Reads the `word` at `addr` in the target. Returns false if it is not available. */
static inline bool state_read(const struct state *state, uint64_t addr, uint64_t *word)
{
    return state->target->read_word(state->target->context, addr, word);
}

/* Sets `value` to register `reg`. Returns false if that is unknown or cannot be read. */
static inline bool state_get(const struct state *state, uint64_t reg, uint64_t *value)
{
    if (reg >= REGISTER_COUNT || !(state->known & register_bit(reg)))
        return false;
    *value = state->value[reg];
    return !(state->in_memory & register_bit(reg)) || state_read(state, *value, value);
}

static inline void state_set(struct state *state, int reg, uint64_t value)
{
    state->value[reg] = value;
    state->known |= register_bit(reg);
    state->in_memory &= ~register_bit(reg);
}
