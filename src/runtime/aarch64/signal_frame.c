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

struct handler_call signal_prepare_frame(int signal, struct signal_frame *frame,
                                         const uint64_t *frame_record)
{
    struct handler_call call = { signal_wrapper_handler(signal), 0 };
    /* The kernel ends the signal frame with a record of the interrupted x29 and x30. If another
     * handler has called this one instead, frame_record is that handler's own. */
    const mcontext_t *registers = &frame->context.uc_mcontext;
    bool called_by_kernel = (const void *)frame_record > (const void *)registers->__reserved &&
                            frame_record[0] == registers->regs[29] &&
                            frame_record[1] == registers->regs[30];
    if (called_by_kernel)
        call.frame_distance = altstack_move_frame((char *)frame, &frame->context, registers->sp);
    if (call.frame_distance) {
        struct signal_frame *moved = (void *)((uint64_t)frame + call.frame_distance);
        relink_extra_registers(&moved->context.uc_mcontext, call.frame_distance);
    }
    return call;
}
