// What: Keeps values in the 128 bytes under the stack pointer while it is sampled; they must stay.
// Needs: x86_64
// Exit: 0
// Calls: keep_below=1000
#include "case.h"

long keep_below(long rounds);

ASM_FUNCTION(keep_below, "mov %rdi, -8(%rsp); mov %rdi, -128(%rsp)\n"
                         "1: imul %rax, %rax; dec %rdi; jnz 1b\n"
                         "mov -8(%rsp), %rax; add -128(%rsp), %rax; ret");

int main(void)
{
    for (long i = 50000; i < 51000; i++)
        CHECK(keep_below(i) == 2 * i);
    puts("red zone intact");
}
