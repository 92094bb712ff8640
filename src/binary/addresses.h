/* addresses: arrays whose elements each begin with a 64-bit address. */
#pragma once

#include <glib.h>
#include <stdint.h>

void addresses_sort(GArray *array); /* Equals keep their order. */
/* How many elements of a sorted array have an address below this one. */
size_t addresses_below(const GArray *array, uint64_t addr);
