/* bounds: finds the function around an address by the index of unwind rules in .eh_frame_hdr. That
 * takes microseconds, where reading the symbols of a large module takes a good part of a second. */
#pragma once

#include "binary/binary.h"

struct bounds {
    uint64_t start, end; /* Both 0 if no function is known there. */
    uint64_t limit;      /* No other function that is known begins before this. */
};

struct bounds bounds_by_unwind_index(struct binary *binary, uint64_t addr);
struct bounds bounds_by_symbols(struct binary *binary, uint64_t addr); /* The slow way. */
