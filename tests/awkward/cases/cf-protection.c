// What: Calls functions that begin with endbr64 directly, by pointer and from a jump table; each
//       must work and keep its landing pad.
// Build: -fcf-protection=full -fstack-protector-strong -fstack-clash-protection
// Needs: x86_64
// Exit: 0
// Calls: dispatch=12000 twice=4000 negate=4000 nothing=2000
#include "case.h"

KEEP long twice(long value)
{
    return 2 * value;
}
KEEP long negate(long value)
{
    return -value;
}
KEEP void nothing(void)
{
}

static long (*volatile table[])(long) = { twice, negate };

KEEP long dispatch(int kind, long value)
{
    burn(10000);
    switch (kind) {
    case 0:
        return twice(value);
    case 1:
        return negate(value);
    case 2:
        return table[0](value) + 1;
    case 3:
        return table[1](value) + 2;
    case 4:
        return nothing(), 4;
    case 5:
        return value;
    }
    return 0;
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 12000; i++)
        sum += dispatch(i % 6, 10);
    CHECK(sum == 74000);
    /* A test for the landing pad alone does not keep a function from being counted. */
    int has_pad = 0;
    __asm__ volatile("cmpl $0xfa1e0ff3, (%1)" : "=@ccz"(has_pad) : "r"(table[0]));
    CHECK(has_pad);
    /* If tare could see this read, it would leave the functions unpatched. */
    static void *volatile hidden;
    for (int i = 0; i < 2; i++) {
        hidden = (void *)table[i];
        CHECK(memcmp(hidden, "\xf3\x0f\x1e\xfa", 4) == 0);
    }
    printf("sum %ld\n", sum);
}
