#include "record/collect/cpu/perf_ring.h"

const uint64_t perf_register_mask = (1ULL << REGISTER_COUNT) - 1;
const uint8_t perf_register_order[REGISTER_COUNT] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };
