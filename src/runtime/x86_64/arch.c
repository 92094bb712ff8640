#include "runtime/arch.h"

#include "channel/raw.h"
#include "runtime/patches.h"
#include "runtime/x86_64/trace_calls.h"

#include <linux/audit.h>

enum { KERNEL_SA_RESTORER = 0x04000000 };

/* The spare words of a signal's context remember where the thread really was. */
enum { SPARE_PC, SPARE_SHOWN_PC };

/* Shared with signal.S. */
void signal_entry(int signal);
void signal_return(void);
void signal_return_to_copy(void);
sighandler_t signal_show_original(int signal, siginfo_t *info, ucontext_t *context,
                                  void (**return_slot)(void));
void signal_resume_copy(ucontext_t *context);

const uint32_t arch_audit_id = AUDIT_ARCH_X86_64;

static _Atomic(sighandler_t) handlers[NSIG];

void arch_describe(struct hello *hello)
{
    hello->trace_calls[TRACE_CALL_ARCS] = (uint64_t)trace_call_arcs;
    hello->trace_calls[TRACE_CALL_TIMING] = (uint64_t)trace_call_timing;
    hello->trace_calls[TRACE_CALL_DETOUR] = (uint64_t)trace_call_detour;
    hello->timing_pool = (uint64_t)timing_pool;
}

void arch_set_restorer(struct kernel_sigaction *action)
{
    action->flags |= KERNEL_SA_RESTORER;
    action->restorer = signal_return;
}

void arch_read_context(const ucontext_t *context, struct sample *sample)
{
    static const uint8_t from_dwarf[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    const greg_t *registers = context->uc_mcontext.gregs;
    for (int i = 0; i < REGISTER_COUNT; i++)
        sample->registers[i] = (uint64_t)registers[from_dwarf[i]];
    /* The syscall instruction leaves its return address in rcx. */
    sample->after_system_call = registers[REG_RCX] == registers[REG_RIP];
}

/* The only other short edits are the prefixes that pad a long jump or call, which follows. */
bool arch_is_short_jump(const struct patch_edit *edit, const struct patch_edit *end)
{
    enum { IDLE_PREFIX = 0x2e, SHORT_JUMP_BYTES = 2 };
    bool is_padding = edit->after[0] == IDLE_PREFIX && edit + 1 < end &&
                      edit[1].addr == edit->addr + edit->size_bytes;
    return edit->size_bytes <= SHORT_JUMP_BYTES && !is_padding;
}

sighandler_t arch_wrap_handler(int signal, sighandler_t handler)
{
    if (handler != signal_entry) /* The program may have read it back with a raw call. */
        handlers[signal] = handler;
    return signal_entry;
}

sighandler_t arch_wrapped_handler(int signal)
{
    return handlers[signal];
}

bool arch_is_wrapper(sighandler_t installed)
{
    return installed == signal_entry;
}

/* Copied code has no unwind data, and a handler may know the addresses of its own instructions. */
sighandler_t signal_show_original(int signal, siginfo_t *info, ucontext_t *context,
                                  void (**return_slot)(void))
{
    bool called_by_kernel = (void *)context == (void *)(return_slot + 1);
    struct original original;
    if (called_by_kernel &&
        patches_find_original((uint64_t)context->uc_mcontext.gregs[REG_RIP], &original)) {
        greg_t *registers = context->uc_mcontext.gregs;
        unsigned long long *spare = context->uc_mcontext.__reserved1;
        if ((signal == SIGFPE || signal == SIGILL) && info->si_addr == (void *)registers[REG_RIP])
            info->si_addr = (void *)original.pc;
        spare[SPARE_PC] = (uint64_t)registers[REG_RIP];
        spare[SPARE_SHOWN_PC] = original.pc;
        registers[REG_RIP] = (greg_t)original.pc;
        registers[REG_RSP] += original.sp_adjust_bytes;
        *return_slot = signal_return_to_copy;
    }
    return handlers[signal];
}

/* The original's first bytes are now a jump, so go on in the copy if the handler has left the
 * address alone or has only stepped over an instruction. */
void signal_resume_copy(ucontext_t *context)
{
    enum { LONGEST_INSTRUCTION_BYTES = 15 };
    greg_t *registers = context->uc_mcontext.gregs;
    const unsigned long long *spare = context->uc_mcontext.__reserved1;
    uint64_t wanted = (uint64_t)registers[REG_RIP], step = wanted - spare[SPARE_SHOWN_PC];
    struct original original;
    if (step > LONGEST_INSTRUCTION_BYTES ||
        !patches_find_original(spare[SPARE_PC] + step, &original) || original.pc != wanted)
        return;
    registers[REG_RIP] = (greg_t)(spare[SPARE_PC] + step);
    registers[REG_RSP] -= original.sp_adjust_bytes;
}
