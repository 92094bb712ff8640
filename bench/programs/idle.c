/* Times a loop with a probe or zone that is not being recorded. Prints the nanoseconds of a step
 * and of a cycle.
 *
 * Usage: idle STEPS. Build it with -DZONE, -DPROBE, -DPINNED or none of them. */
#include <tare.h>

#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned loop(long steps)
{
    unsigned sum = 0;
    for (long i = 0; i < steps; i++) {
#if defined ZONE
        TARE_ZONE("step");
#elif defined PROBE
        TARE_PROBE(bench, step, i, sum);
#elif defined PINNED
        __asm__ volatile("" : "+r"(sum), "+r"(i)); /* Every step must then really be taken. */
#endif
        sum += (unsigned)i;
    }
    return sum;
}

/* A multiplication takes three cycles on every x86-64 core in use, and each waits for the last. */
static double cycle_ns(void)
{
    enum { ROUNDS = 500000, CYCLES_PER_ROUND = 3 * 100 };
    struct tare_timer timer;
    tare_timer_start_cpu(&timer);
    for (long i = 0, x = 1; i < ROUNDS; i++)
        __asm__ volatile(".rept 100; imul %0, %0; .endr" : "+r"(x));
    return tare_timer_s(&timer) * 1e9 / ROUNDS / CYCLES_PER_ROUND;
}

int main(int argc, char **argv)
{
    long steps = strtol(argv[argc - 1], NULL, 10);
    struct tare_timer timer;
    tare_timer_start_cpu(&timer);
    unsigned sum = loop(steps);
    tare_timer_stop(&timer);
    printf("%f %f %u\n", tare_timer_s(&timer) * 1e9 / (double)steps, cycle_ns(), sum);
}
