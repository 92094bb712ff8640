/* Every form that tare.h offers, in the common part of C and C++. It must compile without a
 * warning, so it has no casts. */
#include <tare.h>

#include <stdio.h>

struct opaque;
struct order {
    unsigned is_urgent : 1;
    int change : 7;
    char note[8];
};
enum colour { RED, GREEN = -2 };

static int evaluations;

static int costly(int number)
{
    evaluations++;
    return number;
}

inline int shared_inline(int number);
inline int shared_inline(int number)
{
    TARE_ZONE("inline");
    TARE_PROBE(shop, inlined, number);
    return number + 1;
}
#ifndef __cplusplus
extern int shared_inline(int number);
#endif

static void fire(int i, struct opaque **handle)
{
    struct order order = { 1, -3, "note" };
    enum colour colour = GREEN;
    const char *only_for_the_probe = "text";
    TARE_PROBE(shop, open);
    TARE_PROBE(shop, order, costly(i), i * 0.5, only_for_the_probe);
    TARE_PROBE(shop, kinds, order.is_urgent, order.change, order.note, colour, handle, 1.5F, 2.5L,
               UINT64_MAX, INT64_MIN, 'a', costly, evaluations++);
    if (TARE_PROBE_ENABLED(shop, order))
        evaluations += 1000;
}

int main(int argc, char **argv)
{
    struct tare_timer timer;
    struct opaque *handle;
    tare_timer_start(&timer);
    for (int i = 0; i < 10; i++) {
        TARE_ZONE("scope");
        TARE_ZONE("grouped", "io");
        {
            TARE_ZONE(i % 2 ? "odd" : "even");
            TARE_ZONE(__func__);
        }
        struct tare_zone zone = TARE_ZONE_BEGIN("explicit", "io");
        TARE_VALUE("depth", costly(i));
        TARE_VALUE(argv[argc - 1], sizeof zone);
        tare_zone_end(&zone);
        fire(shared_inline(i), &handle);
    }
    tare_timer_stop(&timer);
    printf("evaluations %d\n", evaluations);
    return tare_timer_ms(&timer) < 0;
}
