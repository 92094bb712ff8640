#include "profile/events.h"

static GArray *random_events(uint32_t seed, struct packer *packer)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    GArray *events = g_array_new(false, false, sizeof(struct event));
    for (int left = g_rand_int_range(rand, 1, 20000); left > 0 && !packer_is_full(packer); left--) {
        uint64_t bits = (uint64_t)g_rand_int(rand) << 32 | g_rand_int(rand);
        struct event event = { (int64_t)bits >> g_rand_int_range(rand, 0, 64),
                               bits >> g_rand_int_range(rand, 0, 64) };
        packer_add(packer, event);
        g_array_append_val(events, event);
    }
    return events;
}

static void assert_damaged(struct chunk chunk)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    g_assert_false(events_unpack(&chunk, events, &err));
    g_assert_nonnull(err);
}

static void test_round_trip_and_damage(void)
{
    for (uint32_t seed = 0; seed < 30; seed++) {
        g_autoptr(GStringChunk) owner = g_string_chunk_new(1);
        struct packer packer = { 0 };
        g_autoptr(GArray) packed = random_events(seed, &packer);
        struct chunk chunk = { .n = packer.count, .events = packer_compress(&packer, owner) };
        packer_clear(&packer);

        g_autoptr(GArray) unpacked = g_array_new(false, false, sizeof(struct event));
        g_assert_true(events_unpack(&chunk, unpacked, NULL));
        g_assert_cmpmem(packed->data, packed->len * sizeof(struct event), unpacked->data,
                        unpacked->len * sizeof(struct event));

        assert_damaged((struct chunk){ .n = chunk.n + 1, .events = chunk.events });
        assert_damaged((struct chunk){ .n = chunk.n - 1, .events = chunk.events });
        chunk.events.size_bytes--;
        assert_damaged(chunk);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/events/round-trip-and-damage", test_round_trip_and_damage);
    return g_test_run();
}
