// What: Starts its first threads from a plugin, which before glibc 2.34 is also what loads
//       libpthread; every call must count, and a change of user must reach every thread.
// Library: -DLIBRARY
// Build: -Wl,--as-needed
// Exit: 0
// Calls: race=4000000 plugin_run=1
#include "case.h"

#ifdef LIBRARY
static void *race_and_set_user(void *result)
{
    CHECK(setuid(getuid()) == 0);
    return race_a_million(result);
}

KEEP int plugin_run(void)
{
    run_threads(4, race_and_set_user);
    return 0;
}
#else
int main(void)
{
    return run_plugin(open_library("./liblate-threads.so"));
}
#endif
