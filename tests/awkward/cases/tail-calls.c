// What: Runs a chain of 300000 direct and indirect tail calls; the stack must not grow and every
//       jump to a function must count as an entry.
// Build: -O2
// Exit: 0
// Calls: ping=150001 pong=150000
#include "case.h"

long pong(long left, long sum);
static long (*volatile next)(long, long) = pong;
static char *first, *last;

KEEP void note_stack(void)
{
    last = __builtin_frame_address(0);
    if (!first)
        first = last;
}

KEEP long ping(long left, long sum)
{
    if (left % 50000 == 0)
        note_stack();
    if (left == 0)
        return sum;
    return next(left, sum + 1);
}

KEEP long pong(long left, long sum)
{
    burn(800);
    return ping(left - 1, sum + 2);
}

int main(void)
{
    long sum = ping(150000, 0);
    CHECK(sum == 450000 && first == last);
    printf("sum %ld\n", sum);
}
