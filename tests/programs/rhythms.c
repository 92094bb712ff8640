/* Works in bursts, the first third of each in early() and the rest in late(), and prints the CPU
 * time that each of them took by the threads' own clocks.
 *
 * Usage: rhythms MODE PERIOD_US BURST_US FRAMES
 *   loop     One thread wakes at a fixed period, as a game or a control loop does.
 *   spawn    The same, but each burst is a new thread's.
 *   random   Three threads sleep for random times around the period. */
#include "clocks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMPUTE(rounds)                                                                            \
    for (unsigned long x = 1, left = (rounds); left--; x = x * x + 3)                              \
    __asm__ volatile("" : "+r"(x))

static long period_us, frames, burst_rounds;
static _Atomic long early_ns, late_ns;

KEEP void early(long rounds)
{
    COMPUTE(rounds / 3);
}

KEEP void late(long rounds)
{
    COMPUTE(rounds - rounds / 3);
}

static double work(long rounds)
{
    double start_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
    early(rounds);
    double middle_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
    late(rounds);
    double end_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
    early_ns += (long)((middle_s - start_s) * 1e9);
    late_ns += (long)((end_s - middle_s) * 1e9);
    return end_s - start_s;
}

static void *burst(void *unused)
{
    work(burst_rounds);
    return unused;
}

static void *burst_at_random(void *seed)
{
    unsigned state = (unsigned)(long)seed;
    for (long i = 0; i < frames; i++) {
        usleep((useconds_t)(rand_r(&state) % (2 * period_us)));
        burst(NULL);
    }
    return NULL;
}

static void burst_at_period(int spawns)
{
    long long wake_ns = (long long)(clock_s(CLOCK_MONOTONIC) * 1e9);
    for (long i = 0; i < frames; i++) {
        pthread_t thread;
        if (!spawns)
            burst(NULL);
        else if (pthread_create(&thread, NULL, burst, NULL) == 0)
            pthread_join(thread, NULL);
        wake_ns += period_us * 1000;
        struct timespec wake = { wake_ns / 1000000000, wake_ns % 1000000000 };
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    }
}

int main(int argc, char **argv)
{
    enum { TRIAL_ROUNDS = 2000000, THREADS = 3 };
    if (argc != 5)
        return 2;
    period_us = strtol(argv[2], NULL, 10);
    frames = strtol(argv[4], NULL, 10);
    burst_rounds = (long)(strtod(argv[3], NULL) / 1e6 / work(TRIAL_ROUNDS) * TRIAL_ROUNDS);
    if (strcmp(argv[1], "random") == 0) {
        pthread_t threads[THREADS];
        for (long i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, burst_at_random, (void *)(getpid() + i));
        for (long i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    } else {
        burst_at_period(strcmp(argv[1], "spawn") == 0);
    }
    printf("early %f\nlate %f\n", (double)early_ns / 1e9, (double)late_ns / 1e9);
    return 0;
}
