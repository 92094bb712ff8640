/* operand: where an argument of an x86-64 probe is, from the assembler's text in its note. */
#pragma once

#include "binary/probes.h"
#include "channel/detour.h"

/* Its kind is OPERAND_UNKNOWN for what tare cannot read. Sets *is_in_module if its offset is an
 * address of the binary's own. */
struct operand operand_parse(struct binary *binary, const struct probe_argument *argument,
                             bool *is_in_module);
