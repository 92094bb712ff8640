/* cycles: reads the processor's virtual counter, which runs at a constant rate. */
#pragma once

#include <stdint.h>

static inline uint64_t cycles_now(void)
{
    uint64_t cycles = 0;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}
