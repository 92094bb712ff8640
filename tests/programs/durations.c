/* Calls of known length. Prints what its own clock says of them, in seconds. */
#include "clocks.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2, CALLS = 200, OUTER_CALLS = 50, EMPTY_CALLS = 200000 };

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

static void *work(void *durations_s)
{
    for (int i = 0; i < CALLS; i++) {
        double start = clock_s(CLOCK_MONOTONIC);
        uneven(i);
        ((double *)durations_s)[i] = clock_s(CLOCK_MONOTONIC) - start;
    }
    return NULL;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *name, double *durations_s, int count)
{
    qsort(durations_s, count, sizeof *durations_s, compare_seconds);
    double total_s = 0;
    for (int i = 0; i < count; i++)
        total_s += durations_s[i];
    printf("%s-min %.9f\n", name, durations_s[0]);
    printf("%s-p50 %.9f\n", name, durations_s[count / 2]);
    printf("%s-mean %.9f\n", name, total_s / count);
}

int main(void)
{
    pthread_t thread;
    static double uneven_s[THREADS * CALLS], outer_s[OUTER_CALLS];
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&thread, NULL, work, &uneven_s[i * CALLS]) || pthread_join(thread, NULL))
            return 1;
    print_spread("uneven", uneven_s, THREADS * CALLS);
    for (int i = 0; i < OUTER_CALLS; i++) {
        double start = clock_s(CLOCK_MONOTONIC);
        outer();
        outer_s[i] = clock_s(CLOCK_MONOTONIC) - start;
    }
    print_spread("outer", outer_s, OUTER_CALLS);
    for (int i = 0; i < EMPTY_CALLS; i++)
        empty();
    for (volatile int i = 0; i < 100; i++)
        if (!setjmp(escape))
            leave_every_other(i);
    return 0;
}
