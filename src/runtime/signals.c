#include "runtime/signals.h"

#include "runtime/arch.h"
#include "runtime/hooks.h"
#include "runtime/runtime.h"

enum {
    /* A signal frame takes 3.6 KB with AVX-512. A stack below the first size might not hold ours,
     * and one below the second might not hold ours on top of a handler of the program's. */
    TINY_STACK_BYTES = 6 << 10,
    SMALL_STACK_BYTES = 48 << 10,
};

static int taken_signal;
static struct kernel_sigaction displaced; /* What the program or glibc has set for it. */
static _Atomic bool has_small_stack;
static _Atomic uint64_t shielded; /* Signals whose handlers block ours without having asked to. */

static uint64_t bit(int signal)
{
    return 1ULL << (signal - 1);
}

static bool is_function(const void *handler)
{
    return handler != (void *)SIG_DFL && handler != (void *)SIG_IGN;
}

static void exchange_action(int signal, const struct kernel_sigaction *action,
                            struct kernel_sigaction *old)
{
    raw(SYS_rt_sigaction, signal, action, old, sizeof(uint64_t));
}

/* A vfork child shares our variables, but has actions of its own. */
static bool owns_actions(void)
{
    return runtime.is_sandboxed || raw(SYS_getpid) == runtime.pid;
}

void signals_take(void (*handler)(int, siginfo_t *, void *))
{
    if (taken_signal)
        return;
    taken_signal = (int)runtime.settings.sampling.signal;
    struct kernel_sigaction action = { .handler = handler,
                                       .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
                                       .mask = UINT64_MAX };
    arch_set_restorer(&action);
    exchange_action(taken_signal, &action, &displaced);
}

void signals_pass_on(int signal, siginfo_t *info, void *context)
{
    if (is_function(displaced.handler)) {
        displaced.handler(signal, info, context);
    } else if ((void *)displaced.handler == (void *)SIG_DFL) {
        exchange_action(signal, &displaced, NULL);
        raw(SYS_tgkill, raw(SYS_getpid), raw(SYS_gettid), signal);
    }
}

bool signals_divert(int signal, const void *action, void *old)
{
    if (!taken_signal || signal != taken_signal || !owns_actions())
        return false;
    struct kernel_sigaction before = displaced;
    if (action)
        displaced = *(const struct kernel_sigaction *)action;
    if (old)
        *(struct kernel_sigaction *)old = before;
    return true;
}

static bool divert_libc_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct kernel_sigaction wanted = { 0 }, before;
    if (action)
        wanted = (struct kernel_sigaction){ .handler = action->sa_sigaction,
                                            .flags = (unsigned)action->sa_flags,
                                            .mask = action->sa_mask.__val[0] };
    if (!signals_divert(signal, action ? &wanted : NULL, &before))
        return false;
    if (old)
        *old = (struct sigaction){ .sa_sigaction = before.handler,
                                   .sa_flags = (int)before.flags,
                                   .sa_mask.__val = { before.mask } };
    return true;
}

/* Returns the mask that keeps samples off a small stack while this handler is on it. */
static uint64_t shield(int signal, unsigned long flags, uint64_t mask)
{
    if (!taken_signal || !has_small_stack || !(flags & SA_ONSTACK) || (mask & bit(taken_signal)))
        return mask;
    shielded |= bit(signal);
    return mask | bit(taken_signal);
}

int signals_on_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    if (signal <= 0 || signal >= NSIG)
        return ORIGINAL(HOOK_SIGACTION, sigaction)(signal, action, old);
    if (divert_libc_action(signal, action, old))
        return 0;

    sighandler_t old_handler = arch_wrapped_handler(signal);
    bool was_shielded = shielded & bit(signal);
    struct sigaction changed;
    if (action && is_function(action->sa_handler) && owns_actions()) {
        changed = *action;
        if (runtime.settings.counters_bytes || runtime.settings.may_detour)
            changed.sa_handler = arch_wrap_handler(signal, action->sa_handler);
        shielded &= ~bit(signal);
        changed.sa_mask.__val[0] =
            shield(signal, (unsigned)action->sa_flags, action->sa_mask.__val[0]);
        action = &changed;
    }
    int result = ORIGINAL(HOOK_SIGACTION, sigaction)(signal, action, old);
    if (result != 0 || !old)
        return result;
    if (arch_is_wrapper(old->sa_handler))
        old->sa_handler = old_handler;
    if (was_shielded)
        old->sa_mask.__val[0] &= ~bit(taken_signal);
    return 0;
}

static void shield_existing_handlers(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct kernel_sigaction action = { 0 };
        exchange_action(signal, NULL, &action);
        uint64_t mask = action.mask;
        if (is_function(action.handler))
            action.mask = shield(signal, action.flags, mask);
        if (action.mask != mask)
            exchange_action(signal, &action, NULL);
    }
}

static void stand_in_for(struct thread *thread, stack_t shown)
{
    thread->shown_signal_stack = shown;
    raw(SYS_sigaltstack, &((stack_t){ .ss_sp = thread->signal_stack,
                                      .ss_size = runtime.settings.signal_stack_bytes }));
}

void signals_lend_stack(struct thread *thread)
{
    stand_in_for(thread, (stack_t){ .ss_flags = SS_DISABLE });
}

static void adjust_to(struct thread *thread, const stack_t *stack)
{
    if (stack->ss_flags & SS_DISABLE)
        signals_lend_stack(thread);
    else if (stack->ss_size < TINY_STACK_BYTES)
        stand_in_for(thread, *stack);
    else if (stack->ss_size < SMALL_STACK_BYTES && !atomic_exchange(&has_small_stack, true))
        shield_existing_handlers();
}

int signals_on_sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = current_thread;
    bool adjusts = stack && thread && !runtime.is_sandboxed && raw(SYS_gettid) == thread->tid;
    uint64_t mask = adjusts ? runtime_block_signals() : 0;
    int result = ORIGINAL(HOOK_SIGALTSTACK, sigaltstack)(stack, old);
    if (result == 0 && old && thread && old->ss_sp == thread->signal_stack)
        *old = thread->shown_signal_stack;
    if (adjusts) {
        stack_t installed = { 0 };
        if (result == 0 && raw(SYS_sigaltstack, NULL, &installed) == 0)
            adjust_to(thread, &installed);
        runtime_restore_signals(mask);
    }
    return result;
}
