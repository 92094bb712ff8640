#include "binary/addresses.h"

#include <stdbool.h>

struct element {
    uint64_t addr;
    uint32_t rank, position;
};

static int compare_elements(const void *left, const void *right)
{
    const struct element *a = left, *b = right;
    return a->addr != b->addr ? (a->addr > b->addr) - (a->addr < b->addr)
                              : (int)a->rank - (int)b->rank;
}

static void check_sort(uint32_t count, uint64_t mask)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(struct element));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bits = (uint64_t)g_test_rand_int() << 32 | (uint32_t)g_test_rand_int();
        g_array_append_vals(sorted, &(struct element){ bits & mask, g_test_rand_bit(), i }, 1);
    }
    g_autoptr(GArray) expected = g_array_copy(sorted);
    g_array_sort(expected, compare_elements);
    addresses_sort_by(sorted, compare_elements);
    g_assert_cmpmem(sorted->data, count * sizeof(struct element), expected->data,
                    count * sizeof(struct element));
}

static void test_agrees_with_glib(void)
{
    const uint64_t masks[] = { 0, 0xff0, UINT32_MAX, UINT64_MAX, 0x80000000000000ff };
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++) {
        check_sort(10, masks[i]);
        check_sort(10000, masks[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/addresses/agrees-with-glib", test_agrees_with_glib);
    return g_test_run();
}
