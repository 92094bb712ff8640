#include "record/target/perfmap.h"

#include <glib.h>

static const char *name_at(const struct perfmap *map, uint64_t addr)
{
    const struct perfmap_entry *entry = perfmap_at(map, addr);
    return entry ? entry->name : NULL;
}

static void test_later_entries_win_and_gaps_stay_unnamed(void)
{
    struct perfmap *map = perfmap_parse("1020 10 replaced\n"
                                        "1000 100 JS:*outer app.js:1\r\n"
                                        "not an entry\n\n"
                                        "0x0000000000001040 0x10 int Busy.inner(int)\n"
                                        "2000 1");
    g_assert_cmpstr(name_at(map, 0xfff), ==, NULL);
    g_assert_cmpstr(name_at(map, 0x1020), ==, "JS:*outer app.js:1");
    g_assert_cmpstr(name_at(map, 0x104f), ==, "int Busy.inner(int)");
    g_assert_cmpstr(name_at(map, 0x1050), ==, "JS:*outer app.js:1");
    g_assert_cmpstr(name_at(map, 0x1100), ==, NULL);
    g_assert_cmpstr(name_at(map, 0x2000), ==, NULL);
    perfmap_free(map);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/perfmap/later-entries-win", test_later_entries_win_and_gaps_stay_unnamed);
    return g_test_run();
}
