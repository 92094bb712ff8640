// What: Is linked statically, so nothing can be preloaded into it; it must run as usual, and its
//       calls need not be counted.
// Build: -static
// Exit: 0
// Calls: none
#include "case.h"

KEEP long advance(long value)
{
    burn(30000);
    return value + 1;
}

int main(void)
{
    long count = 0;
    for (int i = 0; i < 2000; i++)
        count = advance(count);
    CHECK(count == 2000);
    printf("count %ld\n", count);
}
