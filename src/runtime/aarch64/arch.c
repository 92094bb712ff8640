/* Nothing is counted on this processor, so there are no counters and no copies to hide. */
#include "runtime/arch.h"

#include <linux/audit.h>

const uint32_t arch_audit_id = AUDIT_ARCH_AARCH64;

void arch_describe(struct hello *hello)
{
    (void)hello;
}

void arch_set_restorer(struct kernel_sigaction *action)
{
    action->restorer = NULL; /* The kernel has its own. */
}

void arch_read_context(const ucontext_t *context, struct sample *sample)
{
    for (int i = 0; i < REGISTER_SP; i++)
        sample->registers[i] = context->uc_mcontext.regs[i];
    sample->registers[REGISTER_SP] = context->uc_mcontext.sp;
    sample->registers[REGISTER_PC] = context->uc_mcontext.pc;
    /* No register tells, and the code may not be readable. */
    sample->after_system_call = true;
}

void arch_use_counters(void *counters)
{
    (void)counters;
}

sighandler_t arch_wrap_handler(int signal, sighandler_t handler)
{
    (void)signal;
    return handler;
}

sighandler_t arch_wrapped_handler(int signal)
{
    (void)signal;
    return SIG_DFL;
}

bool arch_is_wrapper(sighandler_t installed)
{
    (void)installed;
    return false;
}
