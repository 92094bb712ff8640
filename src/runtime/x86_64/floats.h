/* floats: the program may trap on inexact results, round its own way, or read the flags later. */
#pragma once

#include <stdint.h>

typedef uint32_t float_state;

static inline float_state floats_reset(void)
{
    enum { FLAGS = 0x3f, DEFAULTS = 0x1f80 };
    float_state found = __builtin_ia32_stmxcsr();
    if ((found & ~FLAGS) != DEFAULTS)
        __builtin_ia32_ldmxcsr(DEFAULTS);
    return found;
}

static inline void floats_restore(float_state found)
{
    __builtin_ia32_ldmxcsr(found);
}
