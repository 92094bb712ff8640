/* Calls of known length. Prints what its own clock says of them, in seconds. */
#include "clocks.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

enum { THREADS = 2, CALLS = 200, EMPTY_CALLS = 200000 };

static jmp_buf escape;

KEEP void take(double seconds)
{
    for (double end = clock_s(CLOCK_MONOTONIC) + seconds; clock_s(CLOCK_MONOTONIC) < end;)
        ;
}

/* A millisecond of its own, and one more in a timed callee. */
KEEP void outer(void)
{
    for (double end = clock_s(CLOCK_MONOTONIC) + 1e-3; clock_s(CLOCK_MONOTONIC) < end;)
        ;
    take(1e-3); /* A tail call, when optimised. */
}

/* One call in twenty takes ten times as long. */
KEEP void uneven(int i)
{
    for (double end = clock_s(CLOCK_MONOTONIC) + (i % 20 ? 2e-4 : 2e-3);
         clock_s(CLOCK_MONOTONIC) < end;)
        ;
}

KEEP void empty(void)
{
}

KEEP void leave_every_other(int i)
{
    if (i % 2)
        longjmp(escape, 1);
}

static void *work(void *total_s)
{
    for (int i = 0; i < CALLS; i++) {
        double start = clock_s(CLOCK_MONOTONIC);
        uneven(i);
        *(double *)total_s += clock_s(CLOCK_MONOTONIC) - start;
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    double totals_s[THREADS] = { 0 };
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, &totals_s[i]) || pthread_join(threads[i], NULL))
            return 1;
    printf("uneven %.9f\n", (totals_s[0] + totals_s[1]) / (THREADS * CALLS));

    for (int i = 0; i < 50; i++)
        outer();
    for (int i = 0; i < EMPTY_CALLS; i++)
        empty();
    for (volatile int i = 0; i < 100; i++)
        if (!setjmp(escape))
            leave_every_other(i);
    return 0;
}
