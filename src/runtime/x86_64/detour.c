/* Reads the arguments of another maker's probe from the registers at its site. */
#include "channel/detour.h"
#include "runtime/numbers.h"
#include "runtime/runtime.h"

#include <string.h>
#include <sys/uio.h>

/* The stack as detour_entry.S leaves it. */
struct detour_frame {
    uint64_t registers[OPERAND_FIRST_VECTOR], vectors[16][2];
    uint64_t flags, return_addr, distance_bytes;
    char red_zone[DETOUR_RED_ZONE_BYTES];
};

void detour_hit(const struct detour_frame *frame);

static uint64_t register_value(const struct detour_frame *frame, uint8_t number)
{
    enum { RSP = 4 };
    if (number == OPERAND_NO_REGISTER)
        return 0;
    if (number >= OPERAND_FIRST_VECTOR)
        return frame->vectors[number - OPERAND_FIRST_VECTOR][0];
    return number == RSP ? (uint64_t)(frame + 1) : frame->registers[number];
}

/* The program itself never reads a memory operand, so it may lead nowhere. */
static bool load(const struct operand *operand, uint64_t *word)
{
    struct iovec to = { word, operand->size_bytes }, from = { (void *)*word, operand->size_bytes };
    if (operand->is_safe) {
        memcpy(to.iov_base, from.iov_base, from.iov_len);
        return true;
    }
    return !runtime.is_sandboxed &&
           raw(SYS_process_vm_readv, raw(SYS_gettid), &to, 1, &from, 1) == operand->size_bytes;
}

static bool evaluate(const struct detour_frame *frame, const struct operand *operand,
                     uint64_t *word)
{
    *word = (register_value(frame, operand->base) >> operand->shift_bits) +
            register_value(frame, operand->index) * operand->scale + operand->offset;
    if (operand->kind == OPERAND_UNKNOWN ||
        (operand->kind == OPERAND_IN_MEMORY && !load(operand, word)))
        return false;
    int spare_bits = 64 - 8 * operand->size_bytes;
    *word <<= spare_bits;
    *word = operand->type == TARE_SIGNED_ ? (uint64_t)((int64_t)*word >> spare_bits)
                                          : *word >> spare_bits;
    if (operand->type == TARE_DOUBLE_ && operand->size_bytes == sizeof(uint32_t))
        *word = numbers_widen_float((uint32_t)*word);
    return true;
}

void detour_hit(const struct detour_frame *frame)
{
    const struct detour *detour = (void *)(frame->return_addr - frame->distance_bytes);
    struct arguments arguments;
    arguments.types = arguments.unknown = 0;
    for (uint32_t i = 0; i < detour->argument_count; i++) {
        const struct operand *operand = &detour->arguments[i];
        arguments.types |= (uint64_t)operand->type << 4 * i;
        arguments.unknown |= (uint32_t)!evaluate(frame, operand, &arguments.words[i]) << i;
    }
    numbers_on_detour(detour->name, &arguments);
}
