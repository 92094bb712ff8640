#include "binary/addresses.h"

#include "binary/internal.h"

static int compare_elements(const void *a, const void *b)
{
    return compare_addresses(*(const uint64_t *)a, *(const uint64_t *)b);
}

void addresses_sort(GArray *array)
{
    g_array_sort(array, compare_elements);
}

size_t addresses_below(const GArray *array, uint64_t addr)
{
    size_t stride = g_array_get_element_size((GArray *)array);
    size_t low = 0;
    for (size_t high = array->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const uint64_t *)(array->data + middle * stride) < addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
