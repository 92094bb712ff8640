/* Takes a number of steps, each of the same work, and then sleeps for some milliseconds. Built with
 * -DSECOND, it has swapped one function for another, and GCC clones `step`. */
#include "clocks.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef SECOND
#define prepare prepare_better
#define LENGTH 500000
#else
static volatile unsigned long unknown_length = 500000;
#define LENGTH unknown_length
#endif

__attribute__((noinline)) static void step(unsigned long length)
{
    for (unsigned long x = 1; length--; x = x * x + 3)
        __asm__ volatile("" : "+r"(x));
}

KEEP long prepare(const char *text)
{
    return strtol(text, NULL, 10);
}

KEEP int rest(long milliseconds)
{
    return usleep(milliseconds * 1000) != 0;
}

int main(int argc, char **argv)
{
    for (long steps = argc > 1 ? prepare(argv[1]) : 0; steps > 0; steps--)
        step(LENGTH);
    return argc > 2 ? rest(prepare(argv[2])) : 0;
}
