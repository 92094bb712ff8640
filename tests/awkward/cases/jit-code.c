// What: Runs generated code that has no symbols or unwind tables, uses rbp as a counter and calls
//       back; samples there must do no harm.
// Needs: x86_64
// Exit: 0
// Calls: callback=1000 run_generated=1000
#include "case.h"

static const unsigned char code[] = {
    0x55,                   //    push %rbp
    0x48, 0x89, 0xfd,       //    mov  %rdi, %rbp
    0x48, 0x6b, 0xc0, 0x03, // 1: imul $3, %rax, %rax
    0x48, 0xff, 0xcd,       //    dec  %rbp
    0x75, 0xf7,             //    jnz  1b
    0x48, 0x89, 0xfd,       //    mov  %rdi, %rbp
    0xff, 0xd6,             //    call *%rsi
    0x5d,                   //    pop  %rbp
    0xc3,                   //    ret
};

KEEP long callback(long value)
{
    burn(30000);
    return value + 1;
}

KEEP long run_generated(long rounds)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, sizeof code);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    long result = ((long (*)(long, long (*)(long)))page)(rounds, callback);
    munmap(page, 4096);
    return result;
}

int main(void)
{
    for (long i = 80000; i < 81000; i++)
        CHECK(run_generated(i) == i + 1);
    puts("1000 generated functions ran");
}
