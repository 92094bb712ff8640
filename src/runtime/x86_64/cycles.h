/* cycles: the processor's own counter. */
#pragma once

#include <stdint.h>

static inline uint64_t cycles_now(void)
{
    return __builtin_ia32_rdtsc();
}
