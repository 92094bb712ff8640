#include "runtime/runtime.h"

#include <signal.h>
#include <sys/mman.h>

struct runtime runtime;

bool runtime_is_heard(void)
{
    return runtime.process && !runtime.is_sandboxed && recording_is_open(runtime.recording);
}

bool runtime_is_home(void)
{
    return runtime_is_heard() && raw(SYS_getpid) == runtime.pid;
}

void runtime_report(enum trouble trouble)
{
    if (runtime.process)
        atomic_fetch_or(&runtime.process->troubles, trouble);
}

void runtime_await_accounts(void)
{
    /* A late answer costs only accuracy, in how the last few milliseconds were spent. */
    static const uint64_t patience_ns = 50000000;
    struct process_page *process = runtime.process;
    runtime_clock_ns(CLOCK_THREAD_CPUTIME_ID); /* Brings this thread's account up to date. */
    uint32_t question = atomic_fetch_add(&process->asked, 1) + 1;
    atomic_fetch_add(&runtime.recording->doorbell, 1);
    raw(SYS_futex, &runtime.recording->doorbell, FUTEX_WAKE, 1);

    uint64_t deadline_ns = runtime_clock_ns(CLOCK_MONOTONIC) + patience_ns;
    do {
        uint32_t answered = process->answered;
        if ((int32_t)(answered - question) >= 0)
            return;
        raw(SYS_futex, &process->answered, FUTEX_WAIT, answered,
            &(struct timespec){ .tv_nsec = patience_ns });
    } while (runtime_clock_ns(CLOCK_MONOTONIC) < deadline_ns);
}

uint64_t runtime_clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    raw(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void *runtime_allocate(size_t size_bytes)
{
    long pages = raw(SYS_mmap, NULL, size_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (raw_failed(pages))
        return NULL;
    raw(SYS_madvise, pages, size_bytes, MADV_NOHUGEPAGE); /* Most of it is never touched. */
    return (void *)pages;
}

uint64_t runtime_block_signals(void)
{
    uint64_t all = UINT64_MAX, before = 0;
    raw(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    return before;
}

void runtime_restore_signals(uint64_t mask)
{
    raw(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
