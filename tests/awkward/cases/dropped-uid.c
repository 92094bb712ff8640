// What: Gives up root, then starts a thread, loads a library, forks and execs; all of it must
//       count.
// Library: -DLIBRARY
// Needs: root
// Exit: 0
// Calls: tick=1200 race=1000000 plugin_run=1
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    work(300);
    return 1;
}
#else
int main(int argc, char **argv)
{
    if (argc > 1) {
        work(300);
        return 5;
    }
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    run_threads(1, race_a_million);
    CHECK(run_plugin(open_library("./libdropped-uid.so")) == 1);
    pid_t pid = fork();
    work(300);
    if (pid == 0)
        return execl("./case", "case", "again", NULL);
    printf("child gave %d\n", await_child(pid));
}
#endif
