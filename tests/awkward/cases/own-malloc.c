// What: Brings a malloc that is not reentrant, and prints how often it was called; tare must take
//       nothing from it.
// Build: -fno-builtin
// Exit: 0
// Calls: tick=1000 race=1000000
#include "case.h"

static _Alignas(16) char arena[8 << 20];
static size_t used, allocations;

KEEP void *malloc(size_t size)
{
    static volatile int busy;
    if (busy++)
        abort();
    burn(20000);
    char *block = arena + used;
    used += (size + 15) & ~15UL;
    allocations++;
    busy--;
    return block;
}

KEEP void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

KEEP void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return old ? memmove(block, old, size) : block;
}

KEEP void free(void *block)
{
}

int main(void)
{
    size_t before_main = allocations;
    for (int i = 0; i < 1000; i++) {
        free(strdup("text"));
        tick();
    }
    run_threads(1, race_a_million);
    printf("%zu allocations before main, %zu in all\n", before_main, allocations);
}
