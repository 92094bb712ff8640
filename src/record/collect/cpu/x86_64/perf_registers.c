#include "record/collect/cpu/perf_ring.h"

const uint64_t perf_register_mask = 0xff01ff; /* All but the flags and the segments. */
const uint8_t perf_register_order[REGISTER_COUNT] = { 0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                      8, 9, 10, 11, 12, 13, 14, 15 };
