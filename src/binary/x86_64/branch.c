#include "binary/branch.h"

#include <string.h>

enum { OP_CALL = 0xe8, OP_JUMP = 0xe9, OP_SHORT_JUMP = 0xeb, BRANCH_BYTES = 5 };

uint64_t branch_target(const uint8_t *bytes, size_t size_bytes, uint64_t addr)
{
    if (size_bytes < BRANCH_BYTES || (bytes[0] != OP_CALL && bytes[0] != OP_JUMP))
        return 0;
    int32_t distance = 0;
    memcpy(&distance, bytes + 1, sizeof distance);
    return addr + BRANCH_BYTES + distance;
}

uint64_t branch_thunk_target(const uint8_t *bytes, size_t size_bytes, uint64_t addr)
{
    static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
    if (size_bytes > sizeof endbr64 && memcmp(bytes, endbr64, sizeof endbr64) == 0) {
        bytes += sizeof endbr64;
        size_bytes -= sizeof endbr64;
        addr += sizeof endbr64;
    }
    if (size_bytes == 2 && bytes[0] == OP_SHORT_JUMP)
        return addr + size_bytes + (int8_t)bytes[1];
    return size_bytes == BRANCH_BYTES ? branch_target(bytes, size_bytes, addr) : 0;
}
