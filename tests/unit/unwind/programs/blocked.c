/* Blocks again and again under random chains of differently shaped frames, on a stack littered by
 * finished calls. Each time it first prints its callers, as libgcc sees them. The argument is
 * how many frames of a chain may grow at run time. */
#include <alloca.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SHAPE __attribute__((noinline)) static int
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static unsigned seed = 1;
static int (*shapes[7])(int, int, int);

static unsigned pick(unsigned count)
{
    seed = seed * 1103515245 + 12345;
    return (seed >> 16) % count;
}

__attribute__((noinline)) static void print_callers(void)
{
    void *callers[64];
    int count = backtrace(callers, 64);
    for (int i = 2; i < count; i++)
        printf("%p ", callers[i]);
    puts("");
    fflush(stdout);
}

SHAPE plain(int depth, int growths, int blocks);
SHAPE with_alloca(int depth, int growths, int blocks);
SHAPE with_array(int depth, int growths, int blocks);

/* A macro, so that each shape is in turn the frame right above the system call. */
#define GO_ON()                                                                                    \
    do {                                                                                           \
        static char byte;                                                                          \
        if (depth == 0 && blocks) {                                                                \
            print_callers();                                                                       \
            if (read(0, &byte, 1) != 1)                                                            \
                exit(0);                                                                           \
        } else if (depth > 0) {                                                                    \
            unsigned way = growths > 0 ? pick(6) : 3 * pick(2);                                    \
            KEEP(way == 0   ? plain(depth - 1, growths, blocks)                                    \
                 : way == 1 ? with_alloca(depth - 1, growths, blocks)                              \
                 : way == 2 ? with_array(depth - 1, growths, blocks)                               \
                            : shapes[pick(growths > 0 ? 7 : 3)](depth - 1, growths, blocks));      \
        }                                                                                          \
    } while (0)

SHAPE plain(int depth, int growths, int blocks)
{
    GO_ON();
    return depth;
}

SHAPE with_buffer(int depth, int growths, int blocks)
{
    char unwritten[2000];
    KEEP(unwritten);
    GO_ON();
    return depth;
}

SHAPE with_alloca(int depth, int growths, int blocks)
{
    if (blocks)
        KEEP(plain(3, growths, 0));
    KEEP(alloca(16 + pick(3000)));
    growths--;
    GO_ON();
    return depth;
}

SHAPE with_array(int depth, int growths, int blocks)
{
    char unwritten[16 + pick(3000)];
    KEEP(unwritten);
    growths--;
    GO_ON();
    return depth;
}

SHAPE realigned(int depth, int growths, int blocks)
{
    _Alignas(128) char aligned[128];
    KEEP(aligned);
    KEEP(alloca(16 + pick(100)));
    growths--;
    GO_ON();
    return depth;
}

SHAPE with_arguments(int depth, int growths, int blocks)
{
    KEEP(snprintf(NULL, 0, "%d %d %d %d %d %d", depth, 1, 2, 3, 4, blocks));
    GO_ON();
    return depth;
}

SHAPE tail_call(int depth, int growths, int blocks)
{
    return with_array(depth, growths, blocks);
}

int main(int argc, char **argv)
{
    int growths = (int)strtol(argv[argc - 1], NULL, 10);
    int (*all[])(int, int, int) = { plain,      with_buffer, with_arguments, with_alloca,
                                    with_array, realigned,   tail_call };
    for (int i = 0; i < 7; i++)
        shapes[i] = all[i];
    for (;;) {
        plain(pick(12), growths, 0);
        plain(1 + pick(8), growths, 1);
    }
}
