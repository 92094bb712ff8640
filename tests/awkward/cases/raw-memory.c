// What: Mocks a function, and sets the GS base, by instructions of its own; the fake must run, and
//       its data must not change.
// Needs: x86_64
// Exit: 0
// Calls: fake_charge=1? tick=100?
#include "mock.h"
#include "raw.h"

#include <asm/prctl.h>

static long own[4096];

static int protect(void *page, size_t size, int protection)
{
    return (int)inline_call(SYS_mprotect, (long)page, (long)size, protection, 0);
}

int main(void)
{
    pid_t child = fork();
    if (child == 0) {
        try_mock(protect);
        return 0;
    }
    CHECK(any_call(SYS_arch_prctl, ARCH_SET_GS, (long)own, 0, 0) == 0);
    work(100);
    for (int i = 0; i < 4096; i++)
        CHECK(own[i] == 0);
    return await_child(child);
}
