/* operand: where an argument of a probe is, from the assembler's text in its note. */
#pragma once

#include "binary/elf/probes.h"
#include "channel/detour.h"

/* Its kind is OPERAND_UNKNOWN for what tare cannot read. Sets *is_in_module if its offset is an
 * address of the binary's own. */
struct operand operand_parse(struct binary *binary, const struct probe_argument *argument,
                             bool *is_in_module);

enum { OPERAND_NEAR_STACK_BYTES = 512 }; /* So much of the stack is surely there. */

/* For each processor: fills in where it is, and its kind if the text can be read. */
void operand_locate(struct binary *binary, const char *text, struct operand *operand,
                    bool *is_in_module);
