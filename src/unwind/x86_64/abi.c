#include "unwind/abi.h"

#include <ucontext.h>

static const char sigreturn_code[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"; /* mov $15, %rax; syscall */

const struct abi abi = {
    .callee_saved = 1 << 3 | 1 << REGISTER_FP | 0xf << 12, /* rbx, rbp, r12 to r15 */
    .return_column = REGISTER_PC,
    .call_bytes = 8,
    .is_frame_record_on_top = true,
    .sigreturn_code = sigreturn_code,
    .sigreturn_bytes = sizeof sigreturn_code - 1,
};

uint64_t abi_strip(uint64_t return_addr)
{
    return return_addr;
}

int abi_signal_slot(int reg)
{
    static const int slots[REGISTER_COUNT] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
    return offsetof(ucontext_t, uc_mcontext.gregs) + slots[reg] * sizeof(greg_t);
}
