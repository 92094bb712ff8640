// What: Seals its code with mseal, and then sets the GS base; the data there must not change,
//       though sealed patches could no longer be taken out.
// Needs: x86_64
// Exit: 0
// Calls: tick=200?
#include "case.h"

#include <asm/prctl.h>

extern char __executable_start[], etext[];
static long own[4096];

int main(void)
{
    enum { MSEAL = 462 }; /* Linux before 6.10 refuses it, which does no harm here. */
    work(100);
    syscall(MSEAL, __executable_start, etext - __executable_start, 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, own) == 0);
    work(100);
    for (int i = 0; i < 4096; i++)
        CHECK(own[i] == 0);
}
