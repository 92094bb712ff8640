// What: Resets signal 33 and forks by an instruction that has no room for a jump; it must survive,
//       and no count may be too low.
// Needs: x86_64
// Exit: 0
// Calls: race=200000000?
#include "case.h"

/* Branches lead both to the instruction and to the one after it. */
ASM_FUNCTION(tight_call, "mov %rdi, %rax\n mov %rsi, %rdi\n mov %rdx, %rsi\n mov %rcx, %rdx\n"
                         "mov %r8, %r10\n test %rax, %rax\n js 2f\n jmp 1f\n"
                         "1: syscall\n 2: ret");
long tight_call(long number, long a, long b, long c, long d);

int main(void)
{
    long reset[4] = { 0 };
    CHECK(tight_call(SYS_rt_sigaction, 33, (long)reset, 0, 8) == 0);
    pid_t child = (pid_t)tight_call(SYS_fork, 0, 0, 0, 0);
    for (int i = 0; i < 100; i++)
        race_a_million(NULL);
    return child ? await_child(child) : 0;
}
