// What: Loads a library that reads and sets the GS base with rdgsbase and wrgsbase, on a thread
// that
//       was there before; the base must start as 0, and its data must not change.
// Library: -DLIBRARY
// Needs: x86_64
// Exit: 0
// Calls: tick=400?
#include "case.h"

#include <sys/auxv.h>

#ifdef LIBRARY
long plugin_data[4096];

KEEP int plugin_run(void)
{
    unsigned long base = 0;
    enum { CAN_USE_GS_BASE = 2 }; /* The kernel's HWCAP2_FSGSBASE. */
    if (getauxval(AT_HWCAP2) & CAN_USE_GS_BASE)
        __asm__ volatile("rdgsbase %0\n wrgsbase %1" : "=&r"(base) : "r"(plugin_data));
    return base != 0;
}
#else
static void *_Atomic library;

static void *run(void *unused)
{
    work(100);
    while (!library)
        usleep(1000);
    CHECK(run_plugin(library) == 0);
    work(100);
    return unused;
}

int main(void)
{
    pthread_t thread = start_thread(run, NULL);
    library = open_library("./libgs-base-instructions.so");
    join_thread(thread);
    run(NULL);
    const long *data = dlsym(library, "plugin_data");
    for (int i = 0; i < 4096; i++)
        CHECK(data[i] == 0);
}
#endif
