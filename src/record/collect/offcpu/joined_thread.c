#include "record/collect/offcpu/joined_thread.h"

#include "record/collect/offcpu/current_wait.h"
#include "record/target/process.h"

#include <sys/syscall.h>
#include <unistd.h>

/* A descriptor is smaller than this, and two of them have at least a stack between them. */
enum { DESCRIPTOR_LIMIT_BYTES = 4096 };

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
        if (MAX(addr, futex_addr) - MIN(addr, futex_addr) < DESCRIPTOR_LIMIT_BYTES)
            return thread->task.tid;
    }
    return 0;
}
