/* even and odd call each other 1,000 times in all, and each of those calls spends once. */
#include "clocks.h"

KEEP void spend(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
}

int odd(int n);

KEEP int even(int n)
{
    spend();
    return n ? odd(n - 1) : 1;
}

KEEP int odd(int n)
{
    spend();
    return n ? even(n - 1) : 0;
}

int main(void)
{
    int count = 0;
    for (int i = 0; i < 250; i++)
        count += even(3);
    return count;
}
