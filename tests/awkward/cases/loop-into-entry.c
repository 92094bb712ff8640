// What: Calls functions whose loops branch back to their byte 2 and byte 0, as compilers emit; the
//       loops must work and an iteration must not count as a call.
// Needs: x86_64
// Exit: 0
// Calls: loop_to_second=1000 loop_to_first=1000
#include "case.h"

long loop_to_second(long n);            // The sum of 1 to n.
long loop_to_first(long n, long start); // The same, added to start.

ASM_FUNCTION(loop_to_second, "xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jnz 1b; ret");
ASM_FUNCTION(loop_to_first, "1: add %rdi, %rsi; dec %rdi; jnz 1b; mov %rsi, %rax; ret");

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 1000; i++) {
        sum += loop_to_second(100000);
        sum = loop_to_first(100, sum);
        burn(80000);
    }
    CHECK(sum == 1000 * (5000050000 + 5050));
    printf("sum %ld\n", sum);
}
