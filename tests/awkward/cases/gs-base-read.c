// What: Only asks for the GS base, which must be 0; no call may be lost.
// Needs: x86_64
// Exit: 0
// Calls: tick=200
#include "case.h"

#include <asm/prctl.h>

int arch_prctl(int code, void *argument);

static void *print_base(void *unused)
{
    unsigned long base = 1;
    CHECK(arch_prctl(ARCH_GET_GS, &base) == 0);
    printf("%lx\n", base);
    work(100);
    return unused;
}

int main(void)
{
    run_threads(1, print_base);
    print_base(NULL);
    CHECK(arch_prctl(ARCH_GET_GS, NULL) == -1 && errno == EFAULT);
}
