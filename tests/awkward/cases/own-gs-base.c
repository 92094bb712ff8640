// What: Points the GS base at data of its own, as Wine and WebAssembly runtimes do; that data must
//       not change.
// Needs: x86_64
// Exit: 0
// Calls: none
#include "case.h"

#include <asm/prctl.h>

static long own[4096] = { 42 };

KEEP long load_through_gs(void)
{
    long value;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
    return value;
}

int main(void)
{
    work(500);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, own) == 0);
    work(500);
    CHECK(load_through_gs() == 42);
    for (int i = 1; i < 4096; i++)
        CHECK(own[i] == 0);
    puts("its own data is intact");
}
