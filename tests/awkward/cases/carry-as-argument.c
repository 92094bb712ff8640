// What: Passes a value in the carry flag to a function that it calls through a pointer.
// Needs: x86_64
// Exit: 0
// Calls: add_carry=1000? tick=100
#include "case.h"

__asm__(".text\n"
        ".type add_carry, @function\n"
        "add_carry:\n"
        "    .cfi_startproc\n"
        "    mov %rdi, %rax\n"
        "    adc $0, %rax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size add_carry, . - add_carry\n"
        ".globl count_odd\n"
        ".type count_odd, @function\n"
        "count_odd:\n"
        "    .cfi_startproc\n"
        "    lea add_carry(%rip), %rcx\n"
        "    bt $0, %rsi\n"
        "    call *%rcx\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size count_odd, . - count_odd\n");

long count_odd(long count, long number);

int main(void)
{
    long count = 0;
    for (long number = 0; number < 1000; number++)
        count = count_odd(count, number);
    work(100);
    printf("%ld odd numbers\n", count);
}
