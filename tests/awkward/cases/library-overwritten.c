// What: Unloads a library, writes another over the same file and loads that, as live reloading
//       does; each must get its own calls.
// Library: -DNAME=old_step -DSTEPS=300
// Library: -DNAME=new_step -DSTEPS=700 -O0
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
    for (int i = STEPS; i > 0; i--)
        NAME();
    return STEPS;
}
#else
#include <sys/sendfile.h>

int main(void)
{
    const char *path = "./liblibrary-overwritten.so";
    void *library = open_library(path);
    CHECK(run_plugin(library) == 300 && dlclose(library) == 0);
    int from = open("liblibrary-overwritten2.so", O_RDONLY), to = open(path, O_WRONLY | O_TRUNC);
    usleep(20000); // Leaves the file empty for a while.
    CHECK(sendfile(to, from, NULL, 1 << 30) > 0 && close(to) == 0);
    printf("%d steps\n", run_plugin(open_library(path)));
}
#endif
