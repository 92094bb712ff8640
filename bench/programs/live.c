/* Times zones, values and probes while tare listens.
 * Usage: live OPERATION COUNT THREADS    prints the nanoseconds of one, on the slowest thread */
#include <tare.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <x86intrin.h>

static char made_name[] = "request 42";

#define REPEAT(name, ...)                                                                          \
    static void name(long count)                                                                   \
    {                                                                                              \
        for (long i = 0; i < count; i++) {                                                         \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

REPEAT(clock_pairs, __rdtsc(), __rdtsc())
REPEAT(zones, TARE_ZONE("step"))
REPEAT(named_zones, TARE_ZONE(made_name))
REPEAT(values, TARE_VALUE("index", i))
REPEAT(probes, TARE_PROBE(bench, ours, i, count))
REPEAT(foreign_probes, STAP_PROBE2(bench, foreign, i, count))

struct job {
    void (*repeat)(long count);
    long count;
    double each_ns;
    pthread_t thread;
};

static void *work(void *data)
{
    struct job *job = data;
    struct tare_timer timer;
    tare_timer_start_cpu(&timer);
    job->repeat(job->count);
    job->each_ns = tare_timer_s(&timer) * 1e9 / (double)job->count;
    return NULL;
}

static double slowest_ns(struct job job, long threads)
{
    enum { MAX_THREADS = 2 };
    struct job jobs[MAX_THREADS] = { job, job };
    double slowest = 0;
    for (int i = 0; i < threads && i < MAX_THREADS; i++)
        pthread_create(&jobs[i].thread, NULL, work, &jobs[i]);
    for (int i = 0; i < threads && i < MAX_THREADS; i++) {
        pthread_join(jobs[i].thread, NULL);
        slowest = jobs[i].each_ns > slowest ? jobs[i].each_ns : slowest;
    }
    return slowest;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*repeat)(long count);
    } operations[] = {
        { "rdtsc", clock_pairs }, { "zone", zones },   { "named", named_zones },
        { "value", values },      { "probe", probes }, { "foreign", foreign_probes },
    };
    for (size_t i = 0; argc == 4 && i < sizeof operations / sizeof *operations; i++) {
        if (strcmp(argv[1], operations[i].name) != 0)
            continue;
        struct job job = { operations[i].repeat, .count = strtol(argv[2], NULL, 10) };
        printf("%f\n", slowest_ns(job, strtol(argv[3], NULL, 10)));
        return EXIT_SUCCESS;
    }
    fputs("Usage: live OPERATION COUNT THREADS\n", stderr);
    return EXIT_FAILURE;
}
