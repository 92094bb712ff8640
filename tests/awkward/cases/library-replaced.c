// What: Unloads a library and loads another, which lands at the same address; each must get its own
//       calls.
// Library: -DNAME=old_step -DSTEPS=30
// Library: -DNAME=new_step -DSTEPS=70
// Exit: 0
// Calls: old_step=300 new_step=700
#include "case.h"

#ifdef NAME
KEEP void NAME(void)
{
    tick();
}

KEEP int plugin_run(void)
{
    for (int i = 0; i < STEPS; i++)
        NAME();
    return STEPS;
}
#else
int main(void)
{
    int steps = 0;
    for (int i = 0; i < 20; i++) {
        void *library =
            open_library(i % 2 ? "./liblibrary-replaced2.so" : "./liblibrary-replaced.so");
        steps += run_plugin(library);
        CHECK(dlclose(library) == 0);
    }
    printf("%d steps\n", steps);
}
#endif
