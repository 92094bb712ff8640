/* Has tare start a thread's perf timer just after the thread has executed another program, as
 * happens now and then on a loaded machine. This file is built three times:
 *
 * - With -DDELAY, it is preloaded into tare. It creates the file "opening", and then delays the
 *   opening and the closing of the first perf timer.
 * - Without a flag, it computes until that file exists, and then executes its arguments.
 * - With -DSLOW_TO_LOAD, it computes in the loader, before tare's runtime has set a handler. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>

#if defined(DELAY)
static long timer_fd = -1;

static void delay(void)
{
    nanosleep(&(struct timespec){ .tv_nsec = 150000000 }, NULL);
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
    long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    if (number != SYS_perf_event_open || (int)b <= 0 ||
        open("opening", O_CREAT | O_EXCL | O_CLOEXEC, 0600) < 0)
        return next(number, a, b, c, d, e, f);
    delay();
    return timer_fd = next(number, a, b, c, d, e, f);
}

int close(int fd)
{
    if (fd == timer_fd) {
        timer_fd = -1;
        delay();
    }
    return (int)syscall(SYS_close, fd, 0, 0, 0, 0, 0);
}
#elif defined(SLOW_TO_LOAD)
static int succeed(void)
{
    return 0;
}

__attribute__((used)) static int (*resolve_slowly(void))(void)
{
    for (unsigned long x = 1, left = 500000000; left--; x = x * x + 3)
        __asm__ volatile("" : "+r"(x));
    return succeed;
}

int resolved(void) __attribute__((ifunc("resolve_slowly")));

int main(void)
{
    return resolved();
}
#else
#include <unistd.h>

int main(int argc, char **argv)
{
    time_t deadline = time(NULL) + 20;
    while (access("opening", F_OK) != 0)
        if (argc < 2 || time(NULL) > deadline)
            return 2;
    return execv(argv[1], argv + 1);
}
#endif
