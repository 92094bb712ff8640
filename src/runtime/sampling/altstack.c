#include "runtime/sampling/altstack.h"

#include "runtime/hooks.h"
#include "runtime/runtime.h"
#include "runtime/sampling/sampler.h"

#include <errno.h>
#include <string.h>

enum {
    RED_ZONE_BYTES = 128,
    FRAME_ALIGNMENT = 64, /* The saved vector registers need this. */
    /* The runtime's stack is this much smaller than a round size. A handler can recognise it by
     * that size, without reading thread-local data, which a thread that libc did not start may
     * lack. */
    SIZE_MARKER_BYTES = 176,
};

/* The kernel's SS_AUTODISARM, which libc's headers lack. */
static const unsigned autodisarm = 1U << 31;

static bool is_on(const stack_t *stack, uint64_t sp)
{
    return !(stack->ss_flags & SS_DISABLE) && sp - (uint64_t)stack->ss_sp - 1 < stack->ss_size;
}

static stack_t runtime_stack(const struct thread_state *thread)
{
    return (stack_t){ .ss_sp = thread->signal_stack,
                      .ss_size = runtime.settings.signal_stack_bytes - SIZE_MARKER_BYTES };
}

static void stand_in_for(struct thread_state *thread, stack_t program_stack)
{
    stack_t ours = runtime_stack(thread);
    thread->program_stack = program_stack;
    raw(SYS_sigaltstack, &ours);
}

void altstack_install(struct thread_state *thread)
{
    stand_in_for(thread, (stack_t){ .ss_flags = SS_DISABLE });
}

/* Reinstalls the runtime's stack, just after the kernel has accepted one from the program. */
static void reinstall_ours(struct thread_state *thread)
{
    stack_t installed = { 0 };
    raw(SYS_sigaltstack, NULL, &installed);
    /* The kernel disables an SS_AUTODISARM stack during each handler, which cannot be emulated. So
     * leave it installed. The thread's time is reported as unsampled until the stack is
     * replaced. */
    if (installed.ss_flags & autodisarm) {
        sampler_stop(thread);
        return;
    }
    stand_in_for(thread, installed);
    if (!thread->timer && runtime_is_own_process())
        sampler_start(thread, false);
}

int altstack_on_sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread_state *thread = current_thread;
    if (!thread)
        return ORIGINAL(HOOK_SIGALTSTACK, sigaltstack)(stack, old);
    stack_t shown = thread->program_stack;
    if (is_on(&shown, (uint64_t)__builtin_frame_address(0)))
        shown.ss_flags = SS_ONSTACK;
    if (stack && shown.ss_flags == SS_ONSTACK) {
        *hooks_errno() = EPERM;
        return -1;
    }

    bool adjusts = stack && !runtime.is_sandboxed && raw(SYS_gettid) == thread->tid;
    uint64_t mask = adjusts ? runtime_block_signals() : 0;
    int result = ORIGINAL(HOOK_SIGALTSTACK, sigaltstack)(stack, old);
    if (result == 0 && old && old->ss_sp == thread->signal_stack)
        *old = shown;
    if (adjusts) {
        if (result == 0)
            reinstall_ours(thread);
        runtime_restore_signals(mask);
    }
    return result;
}

bool altstack_is_on_ours(const ucontext_t *context, uint64_t sp)
{
    return context->uc_stack.ss_size == runtime.settings.signal_stack_bytes - SIZE_MARKER_BYTES &&
           is_on(&context->uc_stack, sp);
}

int64_t altstack_move_frame(const char *frame, const ucontext_t *context, uint64_t interrupted_sp)
{
    /* Go asks the kernel for the alternate stack where we cannot see it. It is told of ours, and
     * aborts if its handler then runs on another. */
    if (runtime.has_go_code)
        return 0;
    /* A signal that interrupts a handler on the runtime's stack must stay there. If the thread
     * moved away, the kernel would put the next signal on top of that handler's frames. */
    if (!altstack_is_on_ours(context, (uint64_t)frame) ||
        altstack_is_on_ours(context, interrupted_sp))
        return 0;
    const stack_t *ours = &context->uc_stack;
    const struct thread_state *thread = current_thread;
    if (!thread || thread->signal_stack != ours->ss_sp ||
        (thread->program_stack.ss_flags & SS_DISABLE))
        return 0;

    const stack_t *theirs = &thread->program_stack;
    uint64_t end = (uint64_t)ours->ss_sp + ours->ss_size;
    uint64_t new_end = is_on(theirs, interrupted_sp) ? interrupted_sp - RED_ZONE_BYTES
                                                     : (uint64_t)theirs->ss_sp + theirs->ss_size;
    uint64_t distance = (new_end - end) & -(uint64_t)FRAME_ALIGNMENT;
    if (!is_on(theirs, (uint64_t)frame + distance))
        return 0;
    memcpy((void *)((uint64_t)frame + distance), frame, end - (uint64_t)frame);
    return (int64_t)distance;
}
