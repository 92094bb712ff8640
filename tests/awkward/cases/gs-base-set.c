// What: Sets the GS base with no instruction that uses it, then starts a thread and loads a
//       library; its data must not change, and the base must stay its own.
// Library: -DLIBRARY
// Needs: x86_64
// Exit: 0
// Calls: tick=300?
#include "case.h"

#include <asm/prctl.h>

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    work(100);
    return 0;
}
#else
static long own[4096];

static void *check_base(void *unused)
{
    void *base = NULL;
    work(100);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == own);
    return unused;
}

int main(void)
{
    work(100);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, own) == 0);
    run_threads(1, check_base);
    run_plugin(open_library("./libgs-base-set.so"));
    for (int i = 0; i < 4096; i++)
        CHECK(own[i] == 0);
}
#endif
