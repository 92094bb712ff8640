// What: Calls functions of one to four bytes that -Os packs with no padding; patching one must not
//       damage its neighbour.
// Build: -Os -fcf-protection=none
// Needs: x86_64
// Exit: 0
// Calls: nothing=10000 zero=20000 same=30000 forward=10000 successor=10000
#include "case.h"

KEEP void nothing(void)
{
}
KEEP int zero(void)
{
    return 0;
}
KEEP int same(int value)
{
    return value;
}
KEEP int forward(int (*function)(void))
{
    return function();
}
KEEP int successor(int value)
{
    return value + 1;
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 10000; i++) {
        nothing();
        sum += zero() + forward(zero) + same(same(same(i))) + successor(i);
        burn(4000);
    }
    CHECK(sum == 100000000);
    printf("sum %ld\n", sum);
}
