#include "record/clock.h"

uint64_t clock_cycles(void)
{
    return __builtin_ia32_rdtsc();
}
