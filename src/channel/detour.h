/* detour: how another maker's probe, whose site is only a nop, reaches the runtime.
 *
 * On x86-64 the nop and its neighbours become a jump to a copy of them, which has in the nop's
 * place:
 *
 *     lea  -128(%rsp), %rsp      the red zone may be in use
 *     push $distance             from the call's return address back to a struct detour
 *     call *handler              keeps every register and flag
 *     lea  136(%rsp), %rsp
 *
 * The instructions that patch/intercept.h plans for reach the runtime in the same way, with a
 * detour_intercept in place of the distance. */
#pragma once

#include "channel/zone_buffer.h"

enum { DETOUR_RED_ZONE_BYTES = 128, OPERAND_NO_REGISTER = 0xff, OPERAND_FIRST_VECTOR = 32 };

/* No distance is this small. */
enum detour_intercept { DETOUR_SYSTEM_CALL, DETOUR_GS_BASE };

enum operand_kind { OPERAND_UNKNOWN, OPERAND_VALUE, OPERAND_IN_MEMORY };

/* The value is base + index * scale + offset. Registers have the numbers of their encoding. */
struct operand {
    uint64_t offset;
    uint8_t kind;
    uint8_t base, index, scale;
    uint8_t shift_bits; /* For ah and its like. */
    uint8_t size_bytes;
    uint8_t type;    /* As in tare.h. */
    uint8_t is_safe; /* Its memory is surely there. */
};

struct detour {
    uint64_t argument_count;
    struct operand arguments[MAX_PROBE_ARGUMENTS];
    char name[sizeof(((struct label *)0)->name)];
};
