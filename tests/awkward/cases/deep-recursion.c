// What: Recurses 120000 frames deep and works at the bottom; every frame must return and count.
// Exit: 0
// Calls: descend=120001 bottom=1
#include "case.h"

KEEP long bottom(void)
{
    burn(40000000);
    return 0;
}

KEEP long descend(long depth)
{
    long below = depth ? descend(depth - 1) : bottom();
    __asm__ volatile("" : "+r"(below)); // Keeps the recursion from becoming a loop.
    return below + depth;
}

int main(void)
{
    long sum = descend(120000);
    CHECK(sum == 120000L * 120001 / 2);
    printf("sum %ld\n", sum);
}
