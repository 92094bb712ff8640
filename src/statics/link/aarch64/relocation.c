#include "statics/link/relocation.h"

#include <elf.h>

/* Only relocations of data are listed, because the audit does not read AArch64 code. */
struct relocation relocation_of(uint32_t type)
{
    switch (type) {
    case R_AARCH64_ABS64:
    case R_AARCH64_RELATIVE:
    case R_AARCH64_GLOB_DAT:
    case R_AARCH64_JUMP_SLOT:
        return (struct relocation){ .value = RELOCATION_ADDRESS, .size_bytes = 8 };
    case R_AARCH64_ABS32:
        return (struct relocation){ .value = RELOCATION_ADDRESS, .size_bytes = 4 };
    case R_AARCH64_PREL64:
        return (struct relocation){ .value = RELOCATION_ADDRESS,
                                    .size_bytes = 8,
                                    .is_pc_relative = true };
    case R_AARCH64_PREL32:
        return (struct relocation){ .value = RELOCATION_ADDRESS,
                                    .size_bytes = 4,
                                    .is_pc_relative = true };
    case R_AARCH64_COPY:
        return (struct relocation){ .value = RELOCATION_COPY };
    default:
        return (struct relocation){ .value = RELOCATION_IGNORED };
    }
}
