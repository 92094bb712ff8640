// What: Loads, calls and unloads two libraries from four threads at once; nothing may hang, and
//       every call must count.
// Library: -DLIBRARY
// Library: -DLIBRARY -O0
// Exit: 0
// Calls: plugin_run=80 tick=800
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    work(10);
    return 1;
}
#else
static void *worker(void *unused)
{
    for (int i = 0; i < 20; i++) {
        void *library =
            open_library(i % 2 ? "./libdlopen-from-threads.so" : "./libdlopen-from-threads2.so");
        CHECK(run_plugin(library) == 1 && dlclose(library) == 0);
    }
    return unused;
}

int main(void)
{
    run_threads(4, worker);
    puts("80 loads");
}
#endif
