/* go: recognises Go code, which has its own stacks and makes its own system calls. tare patches
 * none of it. */
#pragma once

#include "binary/binary.h"

static inline bool go_is_in(struct binary *binary)
{
    return binary_has_section(binary, ".go.buildinfo") ||
           binary_has_section(binary, ".gopclntab") ||
           binary_has_section(binary, ".data.rel.ro.gopclntab");
}
