/* Uses user time, system time and memory, beside a thread that mostly sleeps. Prints what the
 * kernel told it about each. */
#include "clocks.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void print_thread(const char *name, double start_s)
{
    char line[128] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    char *runnable_ns = strchr(fgets(line, sizeof line, file), ' ');
    fclose(file);
    pthread_setname_np(pthread_self(), name);
    printf("%s-cpu %f\n", name, clock_s(CLOCK_THREAD_CPUTIME_ID));
    printf("%s-runnable %f\n", name, strtod(runnable_ns, NULL) / 1e9);
    printf("%s-wall %f\n", name, clock_s(CLOCK_MONOTONIC) - start_s);
}

static void *sleeper(void *unused)
{
    double start_s = clock_s(CLOCK_MONOTONIC);
    SPIN(0.15);
    usleep(600000);
    print_thread("sleeper", start_s);
    return unused;
}

static void *worker(void *unused)
{
    static char memory[100 << 20];
    double start_s = clock_s(CLOCK_MONOTONIC);
    int zero = open("/dev/zero", O_RDONLY);
    while (clock_s(CLOCK_THREAD_CPUTIME_ID) < 0.25)
        if (read(zero, memory, sizeof memory) < 0)
            abort();
    SPIN(0.3);
    print_thread("worker", start_s);
    return unused;
}

int main(void)
{
    double start_s = clock_s(CLOCK_MONOTONIC);
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, sleeper, NULL);
    pthread_create(&threads[1], NULL, worker, NULL);
    pthread_join(threads[1], NULL);
    printf("worker-joined %f\n", clock_s(CLOCK_MONOTONIC) - start_s);
    pthread_join(threads[0], NULL);
    printf("sleeper-joined %f\n", clock_s(CLOCK_MONOTONIC) - start_s);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("user %ld.%06ld\n", usage.ru_utime.tv_sec, usage.ru_utime.tv_usec);
    printf("system %ld.%06ld\n", usage.ru_stime.tv_sec, usage.ru_stime.tv_usec);
    printf("peak_bytes %ld\n", usage.ru_maxrss * 1024);
    printf("wall %f\n", clock_s(CLOCK_MONOTONIC) - start_s);
    return 0;
}
