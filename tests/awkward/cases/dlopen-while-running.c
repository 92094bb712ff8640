// What: Loads a library while older threads compute, which then race through it; they must have
//       counters for it too.
// Library: -DLIBRARY
// Exit: 0
// Calls: plugin_run=15 race=15000000
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    race_a_million(NULL);
    return 1;
}
#else
static void *_Atomic library;

static void *worker(void *unused)
{
    while (!library)
        tick();
    for (int i = 0; i < 5; i++)
        CHECK(run_plugin(library) == 1);
    return unused;
}

static void *load(void *unused)
{
    usleep(10000);
    library = open_library("./libdlopen-while-running.so");
    return unused;
}

int main(void)
{
    pthread_t loader = start_thread(load, NULL);
    run_threads(3, worker);
    join_thread(loader);
    puts("3 threads ran it");
}
#endif
