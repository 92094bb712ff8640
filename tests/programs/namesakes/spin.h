/* Inlined into both helpers, so that each of them also has lines in this file. */
#pragma once

#ifndef STEPS
#define STEPS 500000
#endif

static inline __attribute__((always_inline)) void spin(long steps)
{
    for (volatile long i = 0; i < steps; i++)
        continue;
}

void heavy(void);
