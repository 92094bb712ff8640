/* arch: the functions that each processor's folder provides. All are async-signal-safe. */
#pragma once

#include "channel/memory.h"
#include "channel/protocol.h"

#include <signal.h>
#include <ucontext.h>

/* The kernel's struct sigaction, whose layout differs from libc's. */
struct kernel_sigaction {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* The AUDIT_ARCH_ value by which seccomp filters know this processor. */
extern const uint32_t arch_audit_id;

/* Adds to the hello the addresses of the runtime's functions that trampolines may call. */
void arch_describe(struct hello *hello);
/* Completes an action with the code that returns from its handler, where the kernel needs that. */
void arch_set_restorer(struct kernel_sigaction *action);
/* Copies the interrupted thread's registers into the sample. */
void arch_read_context(const ucontext_t *context, struct sample *sample);
/* These return whether the interrupted thread had just returned from any system call, or from one
 * that may have unblocked signals. Both are guesses from the registers. */
bool arch_follows_system_call(const ucontext_t *context);
bool arch_follows_unblocking(const ucontext_t *context);
/* If the signal has made the request's system call fail with EINTR, has the thread make it again.
 */
void arch_restart_system_call(ucontext_t *context, const struct tracer_request *request);
/* Returns whether the processor checks the calling thread's returns against a shadow stack. */
bool arch_has_shadow_stack(void);
/* Makes the calling thread count its calls in this block of counters. */
void arch_use_counters(void *counters);
/* Drops what every thread has cached about return addresses for --arcs. Call it when an address may
 * have come to mean other code. */
void arch_forget_callers(void);
/* Returns whether the last byte of the edit is the distance of a short jump. `end` is the end of
 * the array that holds the edit. */
bool arch_is_short_jump(const struct patch_edit *edit, const struct patch_edit *end);
