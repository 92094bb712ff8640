#include "unwind/abi.h"

#include <signal.h>
#include <ucontext.h>

static const char sigreturn_code[] = "\x68\x11\x80\xd2\x01\0\0\xd4"; /* mov x8, #139; svc #0 */

const struct abi abi = {
    .callee_saved = UINT64_C(0x7ff) << 19, /* x19 to x29 */
    .return_column = 30,
    .call_bytes = 0,
    .is_frame_record_on_top = false,
    /* The kernel maps nothing higher unless a program asks for it. */
    .address_mask = (UINT64_C(1) << 48) - 1,
    .sigreturn_code = sigreturn_code,
    .sigreturn_bytes = sizeof sigreturn_code - 1,
};

int abi_signal_slot(int reg)
{
    /* sp and pc follow x30, as they do in our numbering. */
    return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) + reg * sizeof(uint64_t);
}
