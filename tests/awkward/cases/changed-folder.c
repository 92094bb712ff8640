// What: Loads a library by a relative path, then leaves the folder and starts itself again; names
//       and counts must not depend on where it is.
// Library: -DLIBRARY
// Exit: 0
// Calls: tick=1500 plugin_run=1
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    work(500);
    return 1;
}
#else
#include <sys/stat.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        CHECK(chdir("/") == 0);
        work(1000);
        return puts(argv[1]) < 0;
    }
    mkdir("inner", 0755);
    CHECK(chdir("inner") == 0);
    void *library = open_library("../libchanged-folder.so");
    CHECK(chdir("/") == 0 && run_plugin(library) == 1);
    return execl("/proc/self/exe", "case", "again", NULL);
}
#endif
