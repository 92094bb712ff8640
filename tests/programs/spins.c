/* Each function runs for the same CPU time, until a timer's signal ends it. Those whose names begin
 * with spin_ only wait for that, and those that begin with work_ compute and also pause. */
#include "clocks.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#ifdef __x86_64__
#define PAUSE() __builtin_ia32_pause()
#else
#define PAUSE() __asm__ volatile("isb")
#endif

static atomic_int is_done;
static pthread_spinlock_t lock;
static volatile double sum;
static volatile unsigned table[256];

static void finish(int signal)
{
    is_done = signal;
    pthread_spin_unlock(&lock); /* NOLINT(bugprone-signal-handler,cert-sig30-c): only a store. */
}

KEEP void relax(void)
{
    PAUSE();
}

KEEP int is_ready(void)
{
    return is_done;
}

KEEP void add_some(void)
{
    for (int i = 0; i < 20; i++)
        sum += i;
}

KEEP void spin_on_flag(void)
{
    while (!is_done)
        PAUSE();
}

KEEP void spin_with_calls(void)
{
    while (!is_ready())
        relax();
}

KEEP void spin_with_backoff(void)
{
    for (unsigned delay = 1; !is_done; delay = (2 * delay + 1) & 63)
        for (unsigned i = 0; i < delay; i++)
            PAUSE();
}

KEEP void spin_on_lock(void)
{
    pthread_spin_lock(&lock);
    __asm__ volatile("");
}

KEEP void spin_yielding(void)
{
    while (!is_done)
        sched_yield();
}

KEEP void work_multiplying(void)
{
    for (unsigned long x = 1; !is_done; x = x * x + 3) {
        __asm__ volatile("" : "+r"(x));
        PAUSE();
    }
}

KEEP void work_storing(void)
{
    for (unsigned i = 0; !is_done; i++) {
        table[i % 256] = i;
        PAUSE();
    }
}

KEEP void work_calling(void)
{
    while (!is_done) {
        add_some();
        PAUSE();
    }
}

int main(void)
{
    void (*const steps[])(void) = { spin_on_flag, spin_with_calls, spin_with_backoff,
                                    spin_on_lock, spin_yielding,   work_multiplying,
                                    work_storing, work_calling };
    signal(SIGPROF, finish);
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    for (unsigned i = 0; i < sizeof steps / sizeof *steps; i++) {
        is_done = 0;
        pthread_spin_trylock(&lock);
        setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 100000 }, NULL);
        steps[i]();
    }
}
