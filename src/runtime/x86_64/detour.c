#include "runtime/zones/detour.h"

#include "runtime/syscalls.h"
#include "runtime/x86_64/gs_base.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10 };

/* The stack as detour_entry.S passes it to detour_hit(), from the lowest address up. */
struct detour_frame {
    uint64_t registers[16], vectors[16][2];
    uint64_t flags, return_addr, distance_bytes;
    char red_zone[DETOUR_RED_ZONE_BYTES];
};

void detour_hit(struct detour_frame *frame);

static uint64_t detour_register(const struct detour_frame *frame, uint8_t number)
{
    if (number >= OPERAND_FIRST_VECTOR)
        return frame->vectors[number - OPERAND_FIRST_VECTOR][0];
    return number == RSP ? (uint64_t)(frame + 1) : frame->registers[number];
}

/* Tells the detour through rcx, which a system call clobbers anyway, whether the call has been
 * made. If rcx is 0, the detour makes it. */
static void on_system_call(long *registers)
{
    struct interception call =
        syscalls_intercept(registers[RAX], registers[RDI], registers[RSI], registers[RDX],
                           registers[R10], registers[R8], registers[R9]);
    registers[RCX] = call.is_done;
    if (call.is_done)
        registers[RAX] = call.result;
}

void detour_hit(struct detour_frame *frame)
{
    if (frame->distance_bytes == DETOUR_SYSTEM_CALL)
        on_system_call((long *)frame->registers);
    else if (frame->distance_bytes == DETOUR_GS_BASE)
        gs_base_before_instruction();
    else
        detour_record(frame, (void *)(frame->return_addr - frame->distance_bytes));
}
