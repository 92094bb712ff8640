#include "spin.h"

static __attribute__((noinline)) void helper(void)
{
    for (volatile long i = 0; i < STEPS; i++)
        continue;
    spin(STEPS);
}

void heavy(void)
{
    for (int i = 0; i < 90; i++)
        helper();
}
