// What: Makes a system call below a frame whose unwind rule points past the end of the stack, into
//       a page that cannot be read.
// Build: -fexceptions
// Needs: x86_64
// Exit: 0
// Calls: ask=100
#include "case.h"

/* Calls `function` on the stack that ends at `top`. */
void call_on_stack(void (*function)(void), void *top);
ASM_FUNCTION(call_on_stack, "push %rbx\nmov %rsp, %rbx\nmov %rsi, %rsp\n"
                            ".cfi_def_cfa_offset 64\ncall *%rdi\nmov %rbx, %rsp\npop %rbx\nret");

static void forget(const pid_t *parent)
{
    CHECK(*parent > 0);
}

/* The cleanup makes the program use the unwinder, so that tare takes it for C++. */
KEEP void ask(void)
{
    __attribute__((cleanup(forget))) pid_t parent = getppid();
    usleep((useconds_t)(parent < 0));
}

int main(void)
{
    enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };
    char *stack = mmap(NULL, STACK_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED && mprotect(stack + STACK_BYTES, GUARD_BYTES, PROT_NONE) == 0);
    for (int i = 0; i < 100; i++)
        call_on_stack(ask, stack + STACK_BYTES);
    puts("done");
}
