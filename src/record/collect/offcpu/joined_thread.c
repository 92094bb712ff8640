#include "record/collect/offcpu/joined_thread.h"

#include "record/collect/offcpu/offcpu_state.h"
#include "record/target/process.h"

#include <sys/syscall.h>
#include <unistd.h>

/* A join's futex lies 16 bytes before the robust list, and from glibc 2.43 on, 840 bytes after it.
 * This range around the list holds both, and stays inside the descriptor: a program's own futex may
 * lie right beside that, on the thread's stack or in the next mapping. */
enum { MAX_BYTES_BEFORE = 128, MAX_BYTES_AFTER = 1280 };

/* Returns an address in the thread's descriptor, or 0 if the thread has not registered it yet. */
static uint64_t descriptor_addr(const struct traced_thread *thread)
{
    uint64_t *addr = &offcpu_state_of(thread)->descriptor_addr;
    if (!*addr && syscall(SYS_get_robust_list, thread->task.tid, addr, &(size_t){ 0 }) != 0)
        *addr = UINT64_MAX; /* No futex is near this, and the thread is not asked again. */
    return *addr;
}

pid_t joined_thread_find(const struct traced_thread *waiter, uint64_t futex_addr)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waiter->process->threads);
    for (struct traced_thread *thread; g_hash_table_iter_next(&iterator, NULL, (void **)&thread);) {
        /* The descriptor of a thread that has ended may have been given to a new one. */
        uint64_t addr = thread == waiter || thread->has_ended ? 0 : descriptor_addr(thread);
        if (futex_addr < addr ? addr - futex_addr <= MAX_BYTES_BEFORE
                              : futex_addr - addr <= MAX_BYTES_AFTER)
            return thread->task.tid;
    }
    return 0;
}
