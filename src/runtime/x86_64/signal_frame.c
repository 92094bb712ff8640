/* Adjusts a signal's frame before and after a handler of the program's runs. It is called from
 * signal.S.
 *
 * If the signal interrupted copied code, the handler is shown the original address, and the thread
 * goes back to the copy afterwards. The frame is also moved to the program's alternate stack, if
 * that is where it belongs (see sampling/altstack.h). */
#include "runtime/patching/patches.h"
#include "runtime/sampling/altstack.h"
#include "runtime/sampling/signal_wrapper.h"

/* Two reserved words of the context hold the thread's real address, and the one that was shown. */
enum { SPARE_PC, SPARE_SHOWN_PC };

/* Returned in rax and rdx. */
struct handler_call {
    sighandler_t handler;
    int64_t frame_distance; /* How far the frame has moved, in bytes. */
};

/* Shared with signal.S. */
void signal_return_to_copy(void);
struct handler_call signal_prepare_frame(int signal, siginfo_t *info, ucontext_t *context,
                                         void (**return_slot)(void));
void signal_resume_copy(ucontext_t *context);

/* Exchanges the registers that a trampoline has borrowed with the program's values on the stack. So
 * the first call shows the program its own values, and the second gives the trampoline its own
 * back. The context's stack pointer must be the program's, whose red zone a handler leaves alone.
 */
static void swap_borrowed(greg_t *registers, const struct original_position *original)
{
    static const int borrowed[] = { REG_RAX, REG_RCX };
    int count = original->is_borrowing ? original->sp_adjust_bytes / (int)sizeof(greg_t) : 0;
    for (int i = 0; i < count && i < 2; i++) {
        greg_t *saved = (greg_t *)registers[REG_RSP] - 1 - i, value = *saved;
        *saved = registers[borrowed[i]];
        registers[borrowed[i]] = value;
    }
}

/* If the context is in copied code, changes it to the original code and returns true. Copied code
 * has no unwind tables, and a handler may compare the address with those of its own code. */
static bool show_original(int signal, siginfo_t *info, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    struct original_position original;
    if (!patches_find_original((uint64_t)registers[REG_RIP], &original))
        return false;
    unsigned long long *spare = context->uc_mcontext.__reserved1;
    if ((signal == SIGFPE || signal == SIGILL) && info->si_addr == (void *)registers[REG_RIP])
        info->si_addr = (void *)original.pc;
    spare[SPARE_PC] = (uint64_t)registers[REG_RIP];
    spare[SPARE_SHOWN_PC] = original.pc;
    registers[REG_RIP] = (greg_t)original.pc;
    registers[REG_RSP] += original.sp_adjust_bytes;
    swap_borrowed(registers, &original);
    return true;
}

/* Returns the context of the previous frame in a chain (see sampling/altstack.h), or NULL. */
static ucontext_t *previous_in_chain(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    bool is_chained = registers[REG_RIP] == (greg_t)signal_wrapper &&
                      registers[REG_RDX] == registers[REG_RSP] + (greg_t)sizeof(void *) &&
                      altstack_is_on_ours(context, (uint64_t)registers[REG_RSP]);
    return is_chained ? (ucontext_t *)registers[REG_RDX] : NULL;
}

static uint64_t sp_before_chain(const ucontext_t *context)
{
    for (const ucontext_t *previous; (previous = previous_in_chain(context));)
        context = previous;
    return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
}

/* Adjusts the pointers in the copy of a chain. `context` is in the original. */
static void relocate_chain(const ucontext_t *context, int64_t distance)
{
    for (; context; context = previous_in_chain(context)) {
        mcontext_t *moved = (void *)((uint64_t)&context->uc_mcontext + distance);
        if (moved->fpregs)
            moved->fpregs = (void *)((uint64_t)moved->fpregs + distance);
        if (previous_in_chain(context)) {
            moved->gregs[REG_RSP] += distance;
            moved->gregs[REG_RSI] += distance;
            moved->gregs[REG_RDX] += distance;
        }
    }
}

struct handler_call signal_prepare_frame(int signal, siginfo_t *info, ucontext_t *context,
                                         void (**return_slot)(void))
{
    struct handler_call call = { signal_wrapper_handler(signal), 0 };
    bool called_by_kernel = (void *)context == (void *)(return_slot + 1);
    if (!called_by_kernel)
        return call;
    uint64_t sp = sp_before_chain(context);
    if (show_original(signal, info, context))
        *return_slot = signal_return_to_copy;

    call.frame_distance = altstack_move_frame((char *)return_slot, context, sp);
    if (call.frame_distance)
        relocate_chain(context, call.frame_distance);
    return call;
}

/* The original code may have been overwritten by a jump. So resume in the copy if the handler has
 * left the address unchanged, or has only stepped over one instruction. */
void signal_resume_copy(ucontext_t *context)
{
    enum { LONGEST_INSTRUCTION_BYTES = 15 };
    greg_t *registers = context->uc_mcontext.gregs;
    const unsigned long long *spare = context->uc_mcontext.__reserved1;
    uint64_t wanted = (uint64_t)registers[REG_RIP], step = wanted - spare[SPARE_SHOWN_PC];
    struct original_position original;
    if (step > LONGEST_INSTRUCTION_BYTES ||
        !patches_find_original(spare[SPARE_PC] + step, &original) || original.pc != wanted)
        return;
    registers[REG_RIP] = (greg_t)(spare[SPARE_PC] + step);
    swap_borrowed(registers, &original);
    registers[REG_RSP] -= original.sp_adjust_bytes;
}
