#include "runtime/zones/detour.h"

/* The registers as detour_entry.S saves them on the stack. The last of `registers` is sp. */
struct detour_frame {
    uint64_t registers[OPERAND_FIRST_VECTOR], vectors[32][2];
};

void detour_hit(const struct detour_frame *frame, const struct detour *detour);

static uint64_t detour_register(const struct detour_frame *frame, uint8_t number)
{
    return number < OPERAND_FIRST_VECTOR ? frame->registers[number]
                                         : frame->vectors[number - OPERAND_FIRST_VECTOR][0];
}

void detour_hit(const struct detour_frame *frame, const struct detour *detour)
{
    detour_record(frame, detour);
}
