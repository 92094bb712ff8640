/* Goes once through each kind of frame, after a stop. It is built as a library too. */
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define FUNCTION __attribute__((noinline))

static char other_stack[1 << 16];

FUNCTION static void leaf(void)
{
    KEEP(getppid());
}

FUNCTION static int compare(const void *a, const void *b)
{
    leaf();
    return *(const int *)a - *(const int *)b;
}

FUNCTION static void realigned(int size)
{
    _Alignas(64) int aligned[3] = { 3, 1, 2 };
    char array[size];
    KEEP(array);
    qsort(aligned, 3, sizeof *aligned, compare);
    KEEP(aligned);
}

FUNCTION static void handler(int signal)
{
    leaf();
    KEEP(signal);
}

FUNCTION static void coroutine(void)
{
    leaf();
    _exit(0);
}

#ifdef LIBRARY
__attribute__((constructor)) static void construct(void)
{
    kill(getpid(), SIGTRAP);
    leaf();
    _exit(0);
}
#else
int main(int argc, char **argv)
{
    static ucontext_t context;
    char signal_stack[1 << 16]; /* Above the frames that it will interrupt. */
    sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, NULL);
    getcontext(&context);
    context.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = sizeof other_stack };
    makecontext(&context, coroutine, 0);
    KEEP(argv);

    kill(getpid(), SIGTRAP);
    realigned(40 * argc);
    kill(getpid(), SIGUSR1);
    setcontext(&context);
}
#endif
