/* floats: protects the program's floating-point state from the runtime's arithmetic. The program
 * may have enabled traps or another rounding mode, or may read the exception flags later.
 * floats_reset() selects the default modes, and returns the state to pass to floats_restore(). */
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
