/* bounds: finds the start and end of the function that contains an address. */
#pragma once

#include "binary/binary.h"

struct bounds {
    uint64_t start, end; /* Both are 0 if no function is known at the address. */
    uint64_t limit;      /* No other known function begins between `end` and this address. */
};

/* Searches the index of unwind rules in .eh_frame_hdr, which takes microseconds. */
struct bounds bounds_by_unwind_index(struct binary *binary, uint64_t addr);
/* Searches the symbols. This also finds functions without unwind rules, but the first call may take
 * most of a second in a large module. */
struct bounds bounds_by_symbols(struct binary *binary, uint64_t addr);
