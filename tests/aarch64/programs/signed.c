/* Computes in a leaf and in the vDSO. With an argument, a signal handler calls the leaf. */
#include "../../programs/clocks.h"

#include <signal.h>

KEEP void leaf(unsigned long left)
{
    while (left--)
        __asm__ volatile("");
}

KEEP void middle(void)
{
    for (double end = clock_s(CLOCK_THREAD_CPUTIME_ID) + 0.3;
         clock_s(CLOCK_THREAD_CPUTIME_ID) < end;)
        leaf(1000000);
}

KEEP void reads_clock(void)
{
    struct timespec now;
    for (double end = clock_s(CLOCK_THREAD_CPUTIME_ID) + 0.2;
         clock_s(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 1000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP void handler(int number)
{
    middle();
    signal(number, SIG_DFL);
}

int main(int argc, char **argv)
{
    signal(SIGUSR1, handler);
    if (argc > 1 && argv[1])
        raise(SIGUSR1);
    else
        middle();
    reads_clock();
    return 0;
}
