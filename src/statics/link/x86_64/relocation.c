#include "statics/link/relocation.h"

#include <elf.h>

struct relocation relocation_of(uint32_t type)
{
    static const struct relocation types[R_X86_64_NUM] = {
        [R_X86_64_64] = { RELOCATION_ADDRESS, 8, false },
        [R_X86_64_32] = { RELOCATION_ADDRESS, 4, false },
        [R_X86_64_32S] = { RELOCATION_ADDRESS, 4, false },
        [R_X86_64_PC32] = { RELOCATION_ADDRESS, 4, true },
        [R_X86_64_PLT32] = { RELOCATION_ADDRESS, 4, true },
        [R_X86_64_PC64] = { RELOCATION_ADDRESS, 8, true },
        [R_X86_64_GOTPCREL] = { RELOCATION_SLOT, 4, true },
        [R_X86_64_GOTPCRELX] = { RELOCATION_SLOT, 4, true },
        [R_X86_64_REX_GOTPCRELX] = { RELOCATION_SLOT, 4, true },
        [R_X86_64_GOTTPOFF] = { RELOCATION_SLOT, 4, true },
        [R_X86_64_TLSGD] = { RELOCATION_SLOT, 4, true },
        [R_X86_64_GOTPC32_TLSDESC] = { RELOCATION_SLOT, 4, true },
        [R_X86_64_TLSLD] = { RELOCATION_TLS_BLOCK, 4, true },
        [R_X86_64_DTPOFF32] = { RELOCATION_TLS_OFFSET, 4, false },
        [R_X86_64_DTPOFF64] = { RELOCATION_TLS_OFFSET, 8, false },
        [R_X86_64_TPOFF32] = { RELOCATION_THREAD_OFFSET, 4, false },
        /* The loader's. */
        [R_X86_64_RELATIVE] = { RELOCATION_ADDRESS, 8, false },
        [R_X86_64_GLOB_DAT] = { RELOCATION_ADDRESS, 8, false },
        [R_X86_64_JUMP_SLOT] = { RELOCATION_ADDRESS, 8, false },
        [R_X86_64_TPOFF64] = { RELOCATION_THREAD_OFFSET, 8, false },
        [R_X86_64_TLSDESC] = { RELOCATION_THREAD_OFFSET, 8, false },
        [R_X86_64_DTPMOD64] = { RELOCATION_TLS_MODULE, 8, false },
        [R_X86_64_COPY] = { RELOCATION_COPY, 0, false },
    };
    return types[type < R_X86_64_NUM ? type : R_X86_64_NONE];
}
