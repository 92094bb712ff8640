/* This file and heavy.c each have a static function named helper. This one is called 10 times, and
 * does a tenth of the work. */
#include "spin.h"

static __attribute__((noinline)) void helper(void)
{
    for (volatile long i = 0; i < STEPS; i++)
        continue;
    spin(STEPS);
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        helper();
    heavy();
    return 0;
}
