// What: Loads, calls and unloads a library 100 times; it must really be unloaded each time, and the
//       calls of every load must count.
// Build: -Wl,--enable-new-dtags,-rpath,'$ORIGIN'
// Library: -DLIBRARY
// Exit: 0
// Calls: cycle=100 plugin_run=100 plugin_step=10000
#include "case.h"

#ifdef LIBRARY

static int steps;

LOCAL void plugin_step(void)
{
    burn(4000);
    steps++;
}

KEEP int plugin_run(void)
{
    for (int i = 0; i < 100; i++)
        plugin_step();
    return steps;
}
#else
KEEP int cycle(void)
{
    void *library = dlopen("libdlopen-cycles.so", RTLD_NOW); // Found by the caller's own RUNPATH.
    CHECK(library);
    int (*run)(void) = (int (*)(void))dlsym(library, "plugin_run");
    int steps = run();
    CHECK(dlclose(library) == 0);
    return steps;
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        CHECK(cycle() == 100);
    puts("100 fresh loads");
}
#endif
