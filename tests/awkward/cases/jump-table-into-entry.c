// What: Loops through a jump table whose first target is the function's byte 2; a patch at the
//       entry must not be jumped into.
// Needs: x86_64
// Exit: 0
// Calls: tick=1000
#include "case.h"

long count_down(long n);

ASM_FUNCTION(count_down,
             "xor %eax, %eax\n"
             "1: inc %rax; xor %ecx, %ecx; dec %rdi; sete %cl\n"
             "lea 3f(%rip), %rdx; movslq (%rdx,%rcx,4), %rcx; add %rdx, %rcx; jmp *%rcx\n"
             "2: ret\n"
             ".pushsection .rodata; .p2align 2; 3: .long 1b - 3b, 2b - 3b; .popsection");

int main(void)
{
    long (*volatile pointer)(long) = count_down;
    for (long i = 1; i <= 1000; i++) {
        CHECK(count_down(i) == i && pointer(i) == i);
        tick();
    }
    puts("2000 loops");
}
