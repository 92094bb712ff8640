/* arch: what each processor's folder provides. */
#pragma once

#include "channel/memory.h"
#include "channel/protocol.h"

#include <signal.h>
#include <ucontext.h>

/* The kernel's struct sigaction, which is not libc's. */
struct kernel_sigaction {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

extern const uint32_t arch_audit_id; /* As seccomp filters know this processor. */

void arch_describe(struct hello *hello); /* What entry traces may call. */
void arch_set_restorer(struct kernel_sigaction *action);
void arch_read_context(const ucontext_t *context, struct sample *sample);
/* Whether the interrupted thread had just returned from a system call, or from one that changed its
 * signal mask. The registers can only suggest this. */
bool arch_follows_system_call(const ucontext_t *context);
bool arch_follows_unblocking(const ucontext_t *context);
/* Points this thread's counting instructions at a block of counters. */
void arch_use_counters(void *counters);
/* Whether the edit ends with the one-byte distance of a jump. The patch's edits go on up to end. */
bool arch_is_short_jump(const struct patch_edit *edit, const struct patch_edit *end);
