// What: Loads one library twice, once in a new namespace with a libc of its own; the copies must
//       keep separate state, and both must count.
// Library: -DLIBRARY
// Needs: glibc-2.35
// Exit: 0
// Calls: plugin_run=3 tick=900
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    static int runs;
    work(300);
    return ++runs;
}
#else
int main(void)
{
    void *near = open_library("./libdlmopen.so"),
         *far = dlmopen(LM_ID_NEWLM, "./libdlmopen.so", RTLD_NOW);
    CHECK(far && run_plugin(near) == 1 && run_plugin(far) == 1 && run_plugin(far) == 2);
    CHECK(dlclose(far) == 0);
    puts("two copies");
}
#endif
