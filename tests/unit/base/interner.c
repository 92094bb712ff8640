#include "base/interner.h"

#include <glib.h>

static void test_agrees_with_a_hash_table(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    struct interner interner = { 0 };
    for (int i = 0; i < 200000; i++) {
        uint64_t key =
            interner_pair(g_rand_int_range(random, 0, 300), g_rand_int_range(random, 0, 300));
        void *expected = NULL;
        bool is_known = g_hash_table_lookup_extended(numbers, (void *)key, NULL, &expected);
        if (!is_known)
            expected = GUINT_TO_POINTER(g_hash_table_size(numbers));
        uint32_t found = 0;
        g_assert_cmpint(interner_find(&interner, key, &found), ==, is_known);
        g_assert_cmpuint(interner_add(&interner, key), ==, GPOINTER_TO_UINT(expected));
        g_assert_true(!is_known || found == GPOINTER_TO_UINT(expected));
        g_assert_cmpuint(interner.keys[GPOINTER_TO_UINT(expected)], ==, key);
        g_hash_table_insert(numbers, (void *)key, expected);
    }
    interner_clear(&interner);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/index/agrees-with-a-hash-table", test_agrees_with_a_hash_table);
    return g_test_run();
}
