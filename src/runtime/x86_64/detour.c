#include "runtime/detour.h"

/* The stack as detour_entry.S leaves it. */
struct detour_frame {
    uint64_t registers[16], vectors[16][2];
    uint64_t flags, return_addr, distance_bytes;
    char red_zone[DETOUR_RED_ZONE_BYTES];
};

void detour_hit(const struct detour_frame *frame);

static uint64_t detour_register(const struct detour_frame *frame, uint8_t number)
{
    enum { RSP = 4 };
    if (number >= OPERAND_FIRST_VECTOR)
        return frame->vectors[number - OPERAND_FIRST_VECTOR][0];
    return number == RSP ? (uint64_t)(frame + 1) : frame->registers[number];
}

void detour_hit(const struct detour_frame *frame)
{
    const struct detour *detour = (void *)(frame->return_addr - frame->distance_bytes);
    detour_record(frame, detour);
}
