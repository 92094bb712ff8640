// What: Takes the unlikely paths that gcc moves into a .cold part; entering that part is not a
//       call.
// Build: -O2
// Exit: 0
// Calls: classify=3000 complain=1000
#include "case.h"

KEEP __attribute__((cold)) long complain(long value)
{
    tick();
    return -value;
}

KEEP long classify(long value)
{
    if (value % 3 == 0)
        value = complain(value) * 5 + 1;
    burn(100);
    return value + 2;
}

int main(void)
{
    long sum = 0;
    for (long i = 0; i < 3000; i++)
        sum += classify(i);
    printf("sum %ld\n", sum);
}
