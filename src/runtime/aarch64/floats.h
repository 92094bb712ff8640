/* floats: protects the program's floating-point state from the runtime's arithmetic. The program
 * may have enabled traps or another rounding mode, or may read the exception flags later.
 * floats_reset() selects the default modes, and returns the state to pass to floats_restore(). */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t control, status;
} float_state;

static inline float_state floats_reset(void)
{
    float_state found;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(found.control), "=r"(found.status));
    if (found.control)
        __asm__ volatile("msr fpcr, xzr");
    return found;
}

static inline void floats_restore(float_state found)
{
    if (found.control)
        __asm__ volatile("msr fpcr, %0" : : "r"(found.control));
    __asm__ volatile("msr fpsr, %0" : : "r"(found.status));
}
