/* cycles: reads the processor's time-stamp counter. */
#pragma once

#include <stdint.h>

static inline uint64_t cycles_now(void)
{
    return __builtin_ia32_rdtsc();
}
