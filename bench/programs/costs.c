/* Times one operation from the inside, so that a profiler's start-up is left out.
 * Usage: costs OPERATION COUNT    prints the nanoseconds that one takes
 *        costs idle THREADS       waits in them until its input ends */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "costs: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

/* One store, of a form that every tool can patch. */
__attribute__((noinline)) void callee(volatile long *place)
{
    *place = 1;
}

static void calls(long count)
{
    for (volatile long stored; count--;)
        callee(&stored);
}

static void clock_pairs(long count)
{
    while (count--) {
        __rdtsc();
        __rdtsc();
    }
}

static void *leave(void *unused)
{
    return unused;
}

static void threads(long count)
{
    for (pthread_t thread; count--; pthread_join(thread, NULL))
        require(!pthread_create(&thread, NULL, leave, NULL), "pthread_create");
}

static void reap(pid_t child)
{
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && !status, "a child");
}

static void forks(long count)
{
    while (count--) {
        pid_t child = fork();
        if (!child)
            _exit(0);
        reap(child);
    }
}

static void execs(long count)
{
    char *command[] = { "/bin/true", NULL };
    for (pid_t child; count--; reap(child))
        require(!posix_spawn(&child, command[0], NULL, NULL, command, environ), "posix_spawn");
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turned = PTHREAD_COND_INITIALIZER;
static long turns_left;

static void *take_turns(void *parity)
{
    pthread_mutex_lock(&mutex);
    while (turns_left > 0) {
        if (turns_left % 2 == (long)parity) {
            turns_left--;
            pthread_cond_signal(&turned);
        } else {
            pthread_cond_wait(&turned, &mutex);
        }
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void ping_pong(long count)
{
    pthread_t thread;
    turns_left = count;
    require(!pthread_create(&thread, NULL, take_turns, (void *)1), "pthread_create");
    take_turns(NULL);
    pthread_join(thread, NULL);
}

/* glibc's locks take a short cut until there has been a second thread. */
static void free_locks(long count)
{
    threads(1);
    while (count--) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static void pipe_bytes(long count)
{
    int ends[2];
    require(!pipe(ends), "pipe");
    for (char byte = 0; count--;)
        require(write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1, "a pipe");
}

static void write_to(const char *path, long count)
{
    FILE *file = fopen(path, "w");
    require(file != NULL, path);
    for (int fd = fileno(file); count--;)
        require(write(fd, "a line\n", 7) == 7, "write");
}

static void write_file(long count)
{
    write_to("lines", count);
}

static void write_null(long count)
{
    write_to("/dev/null", count);
}

static void print_lines(long count)
{
    FILE *file = fopen("lines", "w");
    require(file && !setvbuf(file, NULL, _IOLBF, 0), "lines");
    while (count--)
        fprintf(file, "%6ld\n", count);
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

static void idle(long count)
{
    for (pthread_t thread; count--;)
        require(!pthread_create(&thread, NULL, rest, NULL), "pthread_create");
    puts("ready");
    fflush(stdout);
    getchar();
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*repeat)(long count);
    } operations[] = {
        { "call", calls },
        { "rdtsc", clock_pairs },
        { "thread", threads },
        { "fork", forks },
        { "exec", execs },
        { "idle", idle },
        { "ping-pong", ping_pong },
        { "lock", free_locks },
        { "pipe", pipe_bytes },
        { "write", write_file },
        { "write-null", write_null },
        { "print", print_lines },
    };
    for (size_t i = 0; argc == 3 && i < sizeof operations / sizeof *operations; i++) {
        if (strcmp(argv[1], operations[i].name) != 0)
            continue;
        long count = strtol(argv[2], NULL, 10);
        double start_ns = now_ns();
        operations[i].repeat(count);
        printf("%f\n", (now_ns() - start_ns) / (double)count);
        return EXIT_SUCCESS;
    }
    fputs("Usage: costs OPERATION COUNT\n", stderr);
    return EXIT_FAILURE;
}
