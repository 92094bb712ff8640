#include "runtime/process.h"

#include "runtime/arch.h"
#include "runtime/gpu_loader.h"
#include "runtime/hooks.h"
#include "runtime/patching/code_guard.h"
#include "runtime/patching/patches.h"
#include "runtime/rpc.h"
#include "runtime/runtime.h"
#include "runtime/sampling/sampler.h"
#include "runtime/slots.h"
#include "runtime/threads.h"
#include "runtime/timing.h"
#include "runtime/zones/events.h"
#include "runtime/zones/header_api.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* What a child needs, noted before it exists. Signals stay blocked until it has its own counters.
 */
struct birth {
    bool recorder_alive;
    uint64_t mask;
    int (*routine)(void *);
    void *argument;
};

static bool expect_child(struct birth *birth)
{
    if (runtime.is_sandboxed)
        runtime_report(WARNING_LOST_FORK);
    if (!runtime.process || runtime.is_sandboxed)
        return false;
    birth->recorder_alive = runtime_recorder_alive();
    birth->mask = sampler_block_other_signals();
    patches_lock(); /* The child must not inherit code that is half restored. */
    runtime.recording->arrivals++;
    return true;
}

/* The parent may have used up its descriptors, and no other thread is here to see the limit move.
 */
static bool greet_as_child(void)
{
    struct rlimit files = { 0 };
    raw(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &files);
    raw(SYS_prlimit64, 0, RLIMIT_NOFILE, &((struct rlimit){ files.rlim_max, files.rlim_max }));
    bool joined = rpc_call(&(struct hello){ .kind = HELLO_FORK });
    raw(SYS_prlimit64, 0, RLIMIT_NOFILE, &files);
    return joined;
}

static void settle_in_child(const struct birth *birth)
{
    threads_forget_timers();
    timing_leave_parent();
    header_api_leave_parent();
    gpu_loader_leave_parent();
    thread_events = NULL;
    /* Patched code goes on counting whatever happens, so it needs somewhere to count. */
    size_t spare_bytes = runtime.settings.counters_bytes;
    void *spare = spare_bytes ? runtime_allocate(spare_bytes) : NULL;
    if (spare_bytes && !spare) {
        runtime_report(WARNING_LOST_FORK);
        return;
    }
    if (spare)
        arch_use_counters(spare);

    struct process_page *parent = slots_detach();
    bool joined = birth->recorder_alive && greet_as_child();
    if (!joined)
        atomic_fetch_or(&parent->warnings, WARNING_LOST_FORK);
    else if (spare)
        raw(SYS_munmap, spare, spare_bytes);
    slots_unmap_process(parent);
}

static long after_fork(const struct birth *birth, long pid)
{
    patches_unlock();
    if (pid == 0)
        settle_in_child(birth);
    else if (pid < 0)
        runtime.recording->arrivals--;
    runtime_restore_signals(birth->mask);
    return pid;
}

pid_t process_on_fork(void)
{
    struct birth birth;
    if (!expect_child(&birth))
        return ORIGINAL(HOOK_FORK, fork)();
    return (pid_t)after_fork(&birth, ORIGINAL(HOOK_FORK, fork)());
}

long process_fork_by(long number, long a, long b, long c, long d, long e)
{
    struct birth birth;
    if (!expect_child(&birth))
        return raw(number, a, b, c, d, e);
    return after_fork(&birth, raw(number, a, b, c, d, e));
}

bool process_expect_clone(unsigned long flags, bool leaves_our_frames)
{
    if (!(flags & (CLONE_VM | CLONE_SETTLS)) && !leaves_our_frames)
        return true;
    if (flags & CLONE_SETTLS)
        runtime.has_strangers = true;
    /* Any other child counts in its starter's counters. That loses nothing while the starter stands
     * still, as it does for vfork, and for the child that LeakSanitizer starts to trace it. */
    if (flags & (CLONE_VFORK | CLONE_UNTRACED))
        return false;
    runtime_report(WARNING_LOST_THREAD);
    /* A timed call needs thread-local data of its own, which this child may lack. */
    if (runtime.settings.timing_clock != TIMING_OFF)
        code_guard_stop_counting(WITHDRAWAL_LOST_THREAD);
    return false;
}

static int start_clone(void *value)
{
    const struct birth *birth = value;
    after_fork(birth, 0);
    return birth->routine(birth->argument);
}

int process_on_clone(int (*routine)(void *), void *stack, int flags, void *argument,
                     pid_t *parent_tid, void *tls, pid_t *child_tid)
{
    __typeof__(&clone) original = ORIGINAL(HOOK_CLONE, clone);
    /* Where clone3 is missing, pthread_create comes this way with a thread that is followed. */
    bool is_pthread = (flags & CLONE_THREAD) && threads_is_creating();
    struct birth birth = { .routine = routine, .argument = argument };
    if (is_pthread || !routine || !process_expect_clone((unsigned)flags, false) ||
        !expect_child(&birth))
        return original(routine, stack, flags, argument, parent_tid, tls, child_tid);
    int pid = original(start_clone, stack, flags, &birth, parent_tid, tls, child_tid);
    return (int)after_fork(&birth, pid);
}
