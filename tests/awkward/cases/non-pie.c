// What: Runs at a fixed low address, with functions that begin with absolute and rip-relative
//       operands, and grows the heap by sbrk; all must work.
// Build: -fno-pie -no-pie
// Exit: 0
// Calls: lookup=10000 advance=10000
#include "case.h"

long table[4] = { 1, 10, 100, 1000 }, counter;

KEEP long lookup(long index)
{
    return table[index];
}
KEEP void advance(void)
{
    counter += 3;
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 10000; i++) {
        sum += lookup(i % 4);
        advance();
        burn(4000);
    }
    CHECK((unsigned long)lookup < 1UL << 31 && sum == 2777500 && counter == 30000);
    for (int i = 0; i < 64; i++)
        CHECK(sbrk(4 << 20) != (void *)-1); // Nothing may be mapped in its way.
    printf("sum %ld\n", sum);
}
