/* Computes and waits in turn, on two threads, and then starts a shell. It prints how many waits
 * were cut short, and the CPU time by the threads' own clocks. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 120 };

static _Atomic int interrupted;
static _Atomic long busy_ns;

static long read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void compute(void)
{
    long end_ns = read_ns(CLOCK_MONOTONIC) + 4000000;
    while (read_ns(CLOCK_MONOTONIC) < end_ns)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static int wait_for_nothing(sem_t *empty, long wait_ns)
{
    long end_ns = read_ns(CLOCK_REALTIME) + wait_ns;
    sem_timedwait(empty, &(struct timespec){ end_ns / 1000000000, end_ns % 1000000000 });
    return read_ns(CLOCK_REALTIME) < end_ns;
}

static void *work(void *unused)
{
    const struct timespec pause = { 0, 2000000 };
    sem_t empty;
    sem_init(&empty, 0, 0);
    for (int i = 0; i < ROUNDS; i++) {
        compute();
        interrupted += i % 4 == 0   ? poll(NULL, 0, 2) != 0
                       : i % 4 == 1 ? nanosleep(&pause, NULL) != 0
                       : i % 4 == 2 ? syscall(SYS_nanosleep, &pause, NULL) != 0
                                    : wait_for_nothing(&empty, pause.tv_nsec);
    }
    busy_ns += read_ns(CLOCK_THREAD_CPUTIME_ID);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    printf("interrupted %d\ncpu %f\n", interrupted, (double)busy_ns / 1e9);
    return system("exit 0") != 0; // NOLINT(cert-env33-c)
}
