// What: Races threads that the second libc of a new namespace starts; the count must be exact or
//       unknown.
// Library: -DLIBRARY
// Exit: 0
// Calls: race=8000000?
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    run_threads(8, race_a_million);
    return 0;
}
#else
int main(void)
{
    void *library = dlmopen(LM_ID_NEWLM, "./libdlmopen-threads.so", RTLD_NOW);
    CHECK(library);
    return run_plugin(library);
}
#endif
