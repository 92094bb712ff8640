#include "record/collect/offcpu/lock_owner.h"

#include "record/clock.h"
#include "record/target/thread.h"

static const int64_t same_poll_ns = NS_PER_MS, quiet_ns = NS_PER_S / 2;

void locks_note_sample(struct held_samples *held, const struct sample *sample, uint32_t node)
{
    for (size_t i = 0; i < MAX_CONTENDED_LOCKS; i++)
        if (sample->held_locks >> i & 1) {
            held->nodes[i] = node;
            held->times_ns[i] = clock_now_ns();
        }
}

static void publish(struct locks *locks, struct contention *place, struct contention contention)
{
    *place = contention;
    if (locks->page)
        locks->page->owner_addrs[place - locks->contended] = contention.owner_addr;
}

void locks_forget_quiet(struct locks *locks)
{
    for (size_t i = 0; i < MAX_CONTENDED_LOCKS; i++)
        if (locks->contended[i].owner_addr &&
            clock_now_ns() - locks->contended[i].seen_ns > quiet_ns)
            publish(locks, &locks->contended[i], (struct contention){ 0 });
}

static struct contention *contention_of(struct locks *locks, uint64_t owner_addr)
{
    for (size_t i = 0; i < MAX_CONTENDED_LOCKS; i++)
        if (locks->contended[i].owner_addr == owner_addr)
            return &locks->contended[i];
    return NULL;
}

static pid_t read_owner(const struct traced_thread *waiter)
{
    pid_t tid = 0;
    task_read_memory(&waiter->task, waiter->owner_addr, &tid, sizeof tid);
    return tid;
}

static struct traced_thread *thread_of(const struct locks *locks,
                                       const struct traced_thread *waiter, pid_t own_tid)
{
    if (waiter->space->pid == waiter->space->own_pid)
        return g_hash_table_lookup(locks->threads, GINT_TO_POINTER(own_tid));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, locks->threads);
    for (struct traced_thread *thread; g_hash_table_iter_next(&iterator, NULL, (void **)&thread);)
        if (thread->page && thread->page->tid == own_tid)
            return thread;
    return NULL;
}

static struct holder observe(struct locks *locks, struct traced_thread *owner,
                             const struct contention *contention)
{
    struct waiting waiting = thread_peek(owner);
    struct holder holder = { owner->task.tid, (int32_t)waiting.node, waiting.wait };
    if (waiting.node == NO_NODE && (owner->has_ended || owner->is_gone))
        return HOLDER_UNKNOWN;
    if (waiting.node != NO_NODE || !contention)
        return holder;
    size_t i = (size_t)(contention - locks->contended);
    if (owner->held.times_ns[i] > MAX(contention->since_ns, clock_now_ns() - quiet_ns))
        holder.node = (int32_t)owner->held.nodes[i];
    return holder;
}

struct holder lock_owner_find(struct locks *locks, const struct traced_thread *waiter)
{
    uint64_t owner_addr = waiter->owner_addr;
    int64_t now_ns = clock_now_ns();
    struct contention *contention = contention_of(locks, owner_addr);
    if (contention && now_ns - contention->seen_ns < same_poll_ns)
        return contention->holder;

    pid_t tid = read_owner(waiter);
    struct traced_thread *owner = tid > 0 ? thread_of(locks, waiter, tid) : NULL;
    if (owner && !contention && (contention = contention_of(locks, 0)))
        publish(locks, contention, (struct contention){ owner_addr, .since_ns = now_ns });
    struct holder holder = owner ? observe(locks, owner, contention) : HOLDER_UNKNOWN;
    /* It may have let go, and then begun to wait. */
    if (holder.wait != PROFILE_NONE && read_owner(waiter) != tid)
        holder = HOLDER_UNKNOWN;
    if (contention) {
        contention->seen_ns = now_ns;
        contention->holder = holder;
    }
    return holder;
}
