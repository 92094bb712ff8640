// What: Works under frames of a megabyte each, far more stack than a sample can carry.
// Exit: 0
// Calls: descend=6 tick=1200
#include "case.h"

KEEP int descend(int depth)
{
    char frame[1 << 20];
    memset(frame, depth, sizeof frame);
    __asm__ volatile("" : : "r"(frame) : "memory");
    work(200);
    int below = depth > 1 ? descend(depth - 1) : 0;
    __asm__ volatile("" : : "r"(frame) : "memory");
    return below + frame[0] + frame[sizeof frame - 1];
}

int main(void)
{
    printf("sum %d\n", descend(6));
}
