#include "binary/elf/plt.h"

/* The instructions of a stub, in order. All but the final jump are optional. */
static const struct {
    const char *opcode;
    size_t size_bytes;
} pieces[] = {
    { "\xf3\x0f\x1e\xfa", 4 }, /* endbr64 */
    { "\x41\xbb", 6 },         /* mov $index, %r11d */
    { "\xf2", 1 },             /* bnd */
    { "\xff\x25", 6 },         /* jmp *slot(%rip) */
};

uint64_t plt_slot(const uint8_t *code, size_t size_bytes, uint64_t addr)
{
    size_t at = 0;
    bool matched = false;
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        matched = size_bytes - at >= pieces[i].size_bytes &&
                  memcmp(code + at, pieces[i].opcode, strlen(pieces[i].opcode)) == 0;
        if (matched)
            at += pieces[i].size_bytes;
    }
    if (!matched)
        return 0;
    int32_t distance = 0;
    memcpy(&distance, code + at - sizeof distance, sizeof distance);
    return addr + at + distance;
}
