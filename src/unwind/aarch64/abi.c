#include "unwind/abi.h"

#include <signal.h>
#include <ucontext.h>

static const char sigreturn_code[] = "\x68\x11\x80\xd2\x01\0\0\xd4"; /* mov x8, #139; svc #0 */

const struct abi abi = {
    .callee_saved = UINT64_C(0x7ff) << 19, /* x19 to x29 */
    .return_column = 30,
    .call_bytes = 0,
    .is_frame_record_on_top = false,
    .sigreturn_code = sigreturn_code,
    .sigreturn_bytes = sizeof sigreturn_code - 1,
};

/* Which bits hold the signature depends on the kernel's address size, so we let the processor
 * remove it. */
uint64_t abi_strip(uint64_t return_addr)
{
    register uint64_t link __asm__("x30") = return_addr;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which is a nop on older processors. */
    return link;
}

int abi_signal_slot(int reg)
{
    /* sp and pc follow x30, as they do in our numbering. */
    return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) + reg * sizeof(uint64_t);
}
