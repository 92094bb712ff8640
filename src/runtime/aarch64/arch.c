/* Nothing is counted on this processor, so there are no counters and no copies to hide. */
#include "runtime/arch.h"

#include "runtime/runtime.h"
#include "runtime/thread.h"

#include <linux/audit.h>
#include <sys/auxv.h>
#include <sys/uio.h>

void trace_call_detour(void);
void trace_call_detour_sve(void);

const uint32_t arch_audit_id = AUDIT_ARCH_AARCH64;

void arch_describe(struct hello *hello)
{
    bool has_sve = runtime.hardware & HWCAP_SVE;
    hello->trace_calls[TRACE_CALL_DETOUR] =
        (uint64_t)(has_sve ? trace_call_detour_sve : trace_call_detour);
}

void arch_set_restorer(struct kernel_sigaction *action)
{
    action->restorer = NULL; /* The kernel has its own. */
}

/* No register tells, and the code may not be readable, so the kernel reads it. */
static bool follows_system_call(uint64_t pc)
{
    const uint32_t op_svc = 0xd4000001;
    uint32_t insn = 0;
    struct iovec to = { &insn, sizeof insn }, from = { (void *)(pc - sizeof insn), sizeof insn };
    raw(SYS_process_vm_readv, current_thread->tid, &to, 1, &from, 1);
    return insn == op_svc;
}

void arch_read_context(const ucontext_t *context, struct sample *sample)
{
    for (int i = 0; i < REGISTER_SP; i++)
        sample->registers[i] = context->uc_mcontext.regs[i];
    sample->registers[REGISTER_SP] = context->uc_mcontext.sp;
    sample->registers[REGISTER_PC] = context->uc_mcontext.pc;
    sample->after_system_call = follows_system_call(context->uc_mcontext.pc);
}

void arch_use_counters(void *counters)
{
    (void)counters;
}

bool arch_is_short_jump(const struct patch_edit *edit, const struct patch_edit *end)
{
    (void)edit;
    (void)end;
    return false;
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
