#include "statics/link/relocation.h"

#include <elf.h>

struct relocation relocation_of(uint32_t type)
{
    static const struct relocation types[R_X86_64_NUM] = {
        [R_X86_64_64] = { .value = RELOCATION_ADDRESS, .size_bytes = 8 },
        [R_X86_64_32] = { .value = RELOCATION_ADDRESS, .size_bytes = 4 },
        [R_X86_64_32S] = { .value = RELOCATION_ADDRESS, .size_bytes = 4 },
        [R_X86_64_PC32] = { .value = RELOCATION_ADDRESS, .size_bytes = 4, .is_pc_relative = true },
        [R_X86_64_PLT32] = { .value = RELOCATION_ADDRESS, .size_bytes = 4, .is_pc_relative = true },
        [R_X86_64_PC64] = { .value = RELOCATION_ADDRESS, .size_bytes = 8, .is_pc_relative = true },
        [R_X86_64_GOTPCREL] = { .value = RELOCATION_SLOT, .size_bytes = 4, .is_pc_relative = true },
        [R_X86_64_GOTPCRELX] = { .value = RELOCATION_SLOT,
                                 .size_bytes = 4,
                                 .is_pc_relative = true },
        [R_X86_64_REX_GOTPCRELX] = { .value = RELOCATION_SLOT,
                                     .size_bytes = 4,
                                     .is_pc_relative = true },
        [R_X86_64_GOTTPOFF] = { .value = RELOCATION_SLOT, .size_bytes = 4, .is_pc_relative = true },
        [R_X86_64_TLSGD] = { .value = RELOCATION_SLOT, .size_bytes = 4, .is_pc_relative = true },
        [R_X86_64_GOTPC32_TLSDESC] = { .value = RELOCATION_SLOT,
                                       .size_bytes = 4,
                                       .is_pc_relative = true },
        [R_X86_64_TLSLD] = { .value = RELOCATION_TLS_BLOCK,
                             .size_bytes = 4,
                             .is_pc_relative = true },
        [R_X86_64_DTPOFF32] = { .value = RELOCATION_TLS_OFFSET, .size_bytes = 4 },
        [R_X86_64_DTPOFF64] = { .value = RELOCATION_TLS_OFFSET, .size_bytes = 8 },
        [R_X86_64_TPOFF32] = { .value = RELOCATION_THREAD_OFFSET, .size_bytes = 4 },
        /* The dynamic loader applies these. */
        [R_X86_64_RELATIVE] = { .value = RELOCATION_ADDRESS, .size_bytes = 8 },
        [R_X86_64_GLOB_DAT] = { .value = RELOCATION_ADDRESS, .size_bytes = 8 },
        [R_X86_64_JUMP_SLOT] = { .value = RELOCATION_ADDRESS, .size_bytes = 8 },
        [R_X86_64_TPOFF64] = { .value = RELOCATION_THREAD_OFFSET, .size_bytes = 8 },
        [R_X86_64_TLSDESC] = { .value = RELOCATION_THREAD_OFFSET, .size_bytes = 8 },
        [R_X86_64_DTPMOD64] = { .value = RELOCATION_TLS_MODULE, .size_bytes = 8 },
        [R_X86_64_COPY] = { .value = RELOCATION_COPY },
    };
    return types[type < R_X86_64_NUM ? type : R_X86_64_NONE];
}
