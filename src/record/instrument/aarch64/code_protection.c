#include "record/instrument/code_protection.h"

#include <gelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* The start of a GNU property note. Properties are sorted by type, and linkers write none that
 * comes before the processor's features. */
struct property_note {
    Elf64_Nhdr header;
    char owner[sizeof "GNU"];
    uint32_t type, size_bytes, features;
};

/* The only such flag is for branch target identification (BTI), under which an indirect branch may
 * land only on a marked instruction. */
uint32_t code_protection_flags(struct binary *binary)
{
    GElf_Phdr segment;
    struct property_note note = { 0 };
    for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++) {
        size_t size_bytes = 0;
        const uint8_t *bytes = binary_bytes_at(binary, segment.p_vaddr, &size_bytes);
        if (segment.p_type == PT_GNU_PROPERTY && size_bytes >= sizeof note)
            memcpy(&note, bytes, sizeof note);
    }
    bool is_marked = note.type == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
                     note.features & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
    return is_marked && getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
}
