#include "record/clock.h"

uint64_t clock_cycles(void)
{
    uint64_t cycles = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}
