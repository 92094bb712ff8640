/* addresses: sorts and searches arrays of structs whose first member is a 64-bit address. */
#pragma once

#include <glib.h>
#include <stdint.h>

void addresses_sort(GArray *array); /* Sorts `array` by address. The sort is stable. */
/* Gives the same result as g_array_sort(), but is several times faster on large arrays. `compare`
 * must order by address first. */
void addresses_sort_by(GArray *array, GCompareFunc compare);
/* Returns how many elements of the sorted `array` have an address below `addr`. */
size_t addresses_below(const GArray *array, uint64_t addr);
