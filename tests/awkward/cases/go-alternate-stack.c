// What: Does as Go's runtime does in a C program that has set an alternate stack: it asks for that
//       stack with a system call of its own, and expects its handler to run there.
// Needs: x86_64
// Exit: 0
// Calls: handler=1?
#include "case.h"

__attribute__((used, section(".go.buildinfo"))) static char build_info[32];
static stack_t seen;

KEEP void handler(int number, siginfo_t *info, void *context)
{
    char *frame = __builtin_frame_address(0);
    CHECK(frame > (char *)seen.ss_sp && frame < (char *)seen.ss_sp + seen.ss_size);
}

int main(void)
{
    static char memory[65536];
    CHECK(sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof memory }, NULL) == 0);
    long result = SYS_sigaltstack;
    __asm__ volatile("syscall" : "+a"(result) : "D"(0L), "S"(&seen) : "rcx", "r11", "memory");
    CHECK(result == 0);
    set_handler(SIGURG, handler, SA_ONSTACK);
    raise(SIGURG);
    puts("the handler ran on the stack that the kernel named");
}
