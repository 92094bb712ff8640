// What: Deletes a library that it has loaded and puts other bytes at its own path, then forks and
//       execs its old self; names and counts must be kept.
// Library: -DLIBRARY
// Exit: 0
// Calls: plugin_run=2 tick=1200
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    work(400);
    return 1;
}
#else
int main(int argc, char **argv)
{
    if (argc > 1) {
        work(400);
        return 5;
    }
    void *library = open_library("./libbinary-deleted.so");
    CHECK(rename("libbinary-deleted.so", "case") == 0);
    pid_t pid = fork();
    CHECK(run_plugin(library) == 1);
    if (pid == 0)
        return execl("/proc/self/exe", "case", "again", NULL);
    printf("child gave %d\n", await_child(pid));
}
#endif
