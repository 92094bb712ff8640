#include "binary/elf/plt.h"

uint64_t plt_slot(const uint8_t *code, size_t size_bytes, uint64_t addr)
{
    uint32_t words[3];
    if (size_bytes < sizeof words)
        return 0;
    memcpy(words, code, sizeof words);
    size_t first = words[0] == 0xd503245f; /* bti c */
    uint32_t adrp = words[first];
    uint32_t load = words[first + 1];
    /* adrp x16, page; ldr x17, [x16, #offset] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    uint64_t sign = 1 << 20;
    uint64_t page = ((addr + 4 * first) >> 12) + (pages ^ sign) - sign;
    return (page << 12) + UINT64_C(8) * (load >> 10 & 0xfff);
}
