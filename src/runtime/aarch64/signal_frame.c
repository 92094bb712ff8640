/* Called from signal.S before a handler of the program's runs. It moves the signal's frame to the
 * program's alternate stack, if that is where it belongs (see sampling/altstack.h). */
#include "runtime/sampling/altstack.h"
#include "runtime/sampling/signal_wrapper.h"

/* The start of the kernel's struct rt_sigframe. */
struct signal_frame {
    siginfo_t info;
    ucontext_t context;
};

/* Returned in x0 and x1. */
struct handler_call {
    sighandler_t handler;
    int64_t frame_distance; /* How far the frame has moved, in bytes. */
};

struct handler_call signal_prepare_frame(int signal, struct signal_frame *frame,
                                         const uint64_t *frame_record);

/* Registers that do not fit in the context are stored after it. A record in the context points to
 * them, so that pointer must move with the frame. */
static void relink_extra_registers(mcontext_t *context, int64_t distance)
{
    struct _aarch64_ctx *record = (void *)context->__reserved;
    while (record->magic && record->magic != EXTRA_MAGIC)
        record = (void *)((char *)record + record->size);
    if (record->magic)
        ((struct extra_context *)record)->datap += (uint64_t)distance;
}

/* The kernel ends a signal frame with a record of the interrupted x29 and x30. If another handler
 * has called the wrapper instead, frame_record is that handler's own. */
static bool is_from_kernel(const struct signal_frame *frame, const uint64_t *frame_record)
{
    const mcontext_t *registers = &frame->context.uc_mcontext;
    return (const void *)frame_record > (const void *)registers->__reserved &&
           frame_record[0] == registers->regs[29] && frame_record[1] == registers->regs[30];
}

/* Returns the previous frame in a chain (see sampling/altstack.h), or NULL. */
static const struct signal_frame *previous_in_chain(const struct signal_frame *frame)
{
    const mcontext_t *registers = &frame->context.uc_mcontext;
    const struct signal_frame *previous = (void *)registers->sp;
    bool is_chained = registers->pc == (uint64_t)signal_wrapper &&
                      altstack_is_on_ours(&frame->context, registers->sp) &&
                      altstack_is_on_ours(&frame->context, registers->regs[29]) &&
                      is_from_kernel(previous, (void *)registers->regs[29]);
    return is_chained ? previous : NULL;
}

static uint64_t sp_before_chain(const struct signal_frame *frame)
{
    for (const struct signal_frame *previous; (previous = previous_in_chain(frame));)
        frame = previous;
    return frame->context.uc_mcontext.sp;
}

/* Adjusts the pointers in the copy of a chain. `frame` and `frame_record` are in the original. */
static void relocate_chain(const struct signal_frame *frame, uint64_t frame_record,
                           int64_t distance)
{
    for (; frame; frame = previous_in_chain(frame)) {
        mcontext_t *moved = (void *)((uint64_t)&frame->context.uc_mcontext + distance);
        relink_extra_registers(moved, distance);
        if (previous_in_chain(frame)) {
            moved->sp += distance;
            moved->regs[1] += distance;
            moved->regs[2] += distance;
            moved->regs[29] += distance;
            *(uint64_t *)(frame_record + distance) += distance;
        }
        frame_record = frame->context.uc_mcontext.regs[29];
    }
}

struct handler_call signal_prepare_frame(int signal, struct signal_frame *frame,
                                         const uint64_t *frame_record)
{
    struct handler_call call = { signal_wrapper_handler(signal), 0 };
    if (is_from_kernel(frame, frame_record))
        call.frame_distance =
            altstack_move_frame((char *)frame, &frame->context, sp_before_chain(frame));
    if (call.frame_distance)
        relocate_chain(frame, (uint64_t)frame_record, call.frame_distance);
    return call;
}
