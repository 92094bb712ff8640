/* addresses: sorts and searches arrays of structs whose first member is a 64-bit address. */
#pragma once

#include <glib.h>
#include <stdint.h>

void addresses_sort(GArray *array); /* Sorts `array` by address. The sort is stable. */
/* Returns how many elements of the sorted `array` have an address below `addr`. */
size_t addresses_below(const GArray *array, uint64_t addr);
