#include "decode/operand.h"

#include "channel/abi.h"

struct operand operand_parse(struct binary *binary, const struct probe_argument *argument,
                             bool *is_in_module)
{
    static const uint8_t types[] = { [ARGUMENT_UNSIGNED] = TARE_UNSIGNED_,
                                     [ARGUMENT_SIGNED] = TARE_SIGNED_,
                                     [ARGUMENT_REAL] = TARE_DOUBLE_ };
    int size = argument->size_bytes;
    const struct operand unknown = { .base = OPERAND_NO_REGISTER,
                                     .index = OPERAND_NO_REGISTER,
                                     .scale = 1,
                                     .size_bytes = (uint8_t)size,
                                     .type = types[argument->class] };
    struct operand operand = unknown;
    *is_in_module = false;
    if (size == 8 || size == 4 || ((size == 2 || size == 1) && argument->class != ARGUMENT_REAL))
        operand_locate(binary, argument->operand, &operand, is_in_module);
    *is_in_module &= operand.kind != OPERAND_UNKNOWN;
    return operand.kind == OPERAND_UNKNOWN ? unknown : operand;
}
