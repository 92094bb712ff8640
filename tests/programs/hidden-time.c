/* Spends time where a sampler is apt to lose or misplace it. The first argument says where. */
#include "clocks.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

KEEP void seen(void)
{
    SPIN(0.4);
}

KEEP void hidden(int signal)
{
    (void)signal;
    SPIN(0.4);
}

static void behind_a_raw_mask(void)
{
    long all = -1, before = 0;
    seen();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    hidden(0);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
}

static void on_a_small_stack(void)
{
    static char stack[16 << 10];
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = hidden, .sa_flags = SA_ONSTACK }, NULL);
    seen();
    raise(SIGUSR1);
}

/* The kernel takes long to undo so many mappings, and they need little memory. */
static void in_the_exit(void)
{
    const size_t size_bytes = 16 << 20;
    int fd = memfd_create("pages", 0);
    if (ftruncate(fd, (off_t)size_bytes) != 0)
        exit(1);
    for (int i = 0; i < 400; i++)
        if (mmap(NULL, size_bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0) == MAP_FAILED)
            exit(1);
    printf("before_exit %f\n", clock_s(CLOCK_PROCESS_CPUTIME_ID));
}

static void in_fork(void)
{
    const size_t size_bytes = 200 << 20;
    char *memory = mmap(NULL, size_bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size_bytes, MADV_NOHUGEPAGE);
    memset(memory, 1, size_bytes);
    double fork_s = 0;
    while (fork_s < 0.4) {
        double before_s = clock_s(CLOCK_THREAD_CPUTIME_ID);
        if (fork() == 0)
            _exit(0);
        fork_s += clock_s(CLOCK_THREAD_CPUTIME_ID) - before_s;
        wait(NULL);
    }
    printf("fork %f\n", fork_s);
}

static void before_an_exec(void)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (vfork() == 0) {
        hidden(0);
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    wait(NULL);
}

KEEP long descend(long depth)
{
    volatile char frame[80] = { 1 };
    if (depth == 0)
        seen();
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static void under_a_deep_stack(void)
{
    double start_s = clock_s(CLOCK_MONOTONIC);
    descend(50000);
    printf("wall %f\n", clock_s(CLOCK_MONOTONIC) - start_s);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*spend)(void);
    } places[] = {
        { "mask", behind_a_raw_mask }, { "altstack", on_a_small_stack },
        { "exit", in_the_exit },       { "fork", in_fork },
        { "vfork", before_an_exec },   { "deep", under_a_deep_stack },
    };
    for (size_t i = 0; argc > 1 && i < sizeof places / sizeof *places; i++)
        if (strcmp(argv[1], places[i].name) == 0)
            places[i].spend();
    return 0;
}
