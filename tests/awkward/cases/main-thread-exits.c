// What: Ends its main thread by pthread_exit; the other must go on, start a thread, load a library
//       and end the process.
// Library: -DLIBRARY
// Exit: 0
// Calls: tick=1000 race=1000000 plugin_run=1
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    work(500);
    return 1;
}
#else
static void *survivor(void *main_thread)
{
    join_thread((pthread_t)main_thread);
    work(500);
    run_threads(1, race_a_million);
    printf("plug-in gave %d\n", run_plugin(open_library("./libmain-thread-exits.so")));
    return NULL;
}

int main(void)
{
    start_thread(survivor, (void *)pthread_self());
    pthread_exit(NULL);
}
#endif
