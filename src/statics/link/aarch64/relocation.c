#include "statics/link/relocation.h"

#include <elf.h>

/* Only those of data, since nothing follows addresses through AArch64 code. */
struct relocation relocation_of(uint32_t type)
{
    switch (type) {
    case R_AARCH64_ABS64:
    case R_AARCH64_RELATIVE:
    case R_AARCH64_GLOB_DAT:
    case R_AARCH64_JUMP_SLOT:
        return (struct relocation){ RELOCATION_ADDRESS, 8, false };
    case R_AARCH64_ABS32:
        return (struct relocation){ RELOCATION_ADDRESS, 4, false };
    case R_AARCH64_PREL64:
        return (struct relocation){ RELOCATION_ADDRESS, 8, true };
    case R_AARCH64_PREL32:
        return (struct relocation){ RELOCATION_ADDRESS, 4, true };
    case R_AARCH64_COPY:
        return (struct relocation){ RELOCATION_COPY, 0, false };
    default:
        return (struct relocation){ RELOCATION_IGNORED, 0, false };
    }
}
