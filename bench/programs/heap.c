/* Usage: heap steady|mixed|flood COUNT
 *
 * steady  replaces COUNT small blocks, with enough work between them for ten million a second.
 * mixed   builds a heap of COUNT blocks from four functions, in a random order.
 * flood   keeps ten million blocks live, and makes COUNT allocations in all. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static uint64_t state = 1;
static void *volatile sink;

static uint64_t next_random(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void replace(long count, long live, int work)
{
    void **blocks = calloc((size_t)live, sizeof *blocks);
    for (long i = 0; i < count; i++) {
        for (int step = 0; step < work; step++)
            next_random();
        free(blocks[i % live]);
        blocks[i % live] = malloc(16 + next_random() % 96);
    }
    sink = blocks;
}

#define KIND(name, size_bytes)                                                                     \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        sink = memset(malloc(size_bytes), 1, size_bytes);                                          \
    }
KIND(add_node, 48)
KIND(add_key, 24)
KIND(add_text, 200)
KIND(add_page, 4000)

static void mix(long count)
{
    for (long i = 0; i < count; i++) {
        uint64_t choice = next_random() % 1000;
        if (choice < 2)
            add_page();
        else if (choice < 150)
            add_text();
        else if (choice < 350)
            add_key();
        else
            add_node();
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    double start_s = now_s();
    if (strcmp(argv[1], "mixed") == 0)
        mix(count);
    else if (strcmp(argv[1], "flood") == 0)
        replace(count, 10000000, 0);
    else
        replace(count, 1000, 55);
    printf("%f\n", now_s() - start_s);
}
