/* Calls are not counted on AArch64, so the functions about counters do nothing. */
#include "runtime/arch.h"

#include "runtime/runtime.h"
#include "runtime/thread.h"

#include <linux/audit.h>
#include <sys/auxv.h>
#include <sys/uio.h>

void trampoline_call_detour(void);
void trampoline_call_detour_sve(void);

const uint32_t arch_audit_id = AUDIT_ARCH_AARCH64;

void arch_describe(struct hello *hello)
{
    bool has_sve = runtime.hwcap & HWCAP_SVE;
    hello->trampoline_calls[TRAMPOLINE_CALL_DETOUR] =
        (uint64_t)(has_sve ? trampoline_call_detour_sve : trampoline_call_detour);
}

void arch_set_restorer(struct kernel_sigaction *action)
{
    action->restorer = NULL; /* The kernel supplies its own. */
}

/* No register reveals this, so look at the previous instruction. The code may be execute-only, so
 * let the kernel read it. */
bool arch_follows_system_call(const ucontext_t *context)
{
    uint64_t pc = context->uc_mcontext.pc;
    const uint32_t op_svc = 0xd4000001;
    uint32_t insn = 0;
    struct iovec to = { &insn, sizeof insn }, from = { (void *)(pc - sizeof insn), sizeof insn };
    raw(SYS_process_vm_readv, current_thread->tid, &to, 1, &from, 1);
    return insn == op_svc;
}

bool arch_follows_unblocking(const ucontext_t *context)
{
    return context->uc_mcontext.regs[8] == SYS_rt_sigprocmask && arch_follows_system_call(context);
}

void arch_read_context(const ucontext_t *context, struct sample *sample)
{
    for (int i = 0; i < REGISTER_SP; i++)
        sample->registers[i] = context->uc_mcontext.regs[i];
    sample->registers[REGISTER_SP] = context->uc_mcontext.sp;
    sample->registers[REGISTER_PC] = context->uc_mcontext.pc;
}

void arch_forget_callers(void)
{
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

/* AArch64 has no counters, so the recorder never sends such a request. */
void arch_restart_system_call(ucontext_t *context, const struct tracer_request *request)
{
    (void)context, (void)request;
}

/* A kernel without the Guarded Control Stack refuses the call. Headers before Linux 6.13 lack the
 * constants. */
bool arch_has_shadow_stack(void)
{
    enum { GET_SHADOW_STACK_STATUS = 74, SHADOW_STACK_IS_ON = 1 };
    uint64_t features = SHADOW_STACK_IS_ON;
    return raw(SYS_prctl, GET_SHADOW_STACK_STATUS, &features) == 0 && features & SHADOW_STACK_IS_ON;
}
