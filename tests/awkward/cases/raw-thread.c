// What: Races a thread that it starts by a clone instruction, with no thread-local data; the count
//       must be exact or unknown.
// Needs: x86_64
// Exit: 0
// Calls: race=200000000?
#include "raw.h"

#include <sched.h>

static _Atomic int is_done;

KEEP void run(void)
{
    stack_t stack;
    any_call(SYS_sigaltstack, 0, (long)&stack, 0, 0);
    for (int i = 0; i < 100; i++)
        race_a_million(NULL);
    is_done++;
}

/* The child calls run() and then exits. */
ASM_FUNCTION(start, "xor %r8d, %r8d\n mov $56, %eax\n syscall\n test %eax, %eax\n jz 1f\n ret\n"
                    "1: call run\n xor %edi, %edi\n mov $60, %eax\n syscall\n ud2");
long start(long flags, void *stack);

int main(void)
{
    static _Alignas(16) char stack[65536];
    CHECK(start(CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS, stack + sizeof stack) > 0);
    run();
    while (is_done < 2)
        usleep(1000);
}
