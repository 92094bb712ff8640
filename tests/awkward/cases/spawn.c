// What: Starts itself by vfork, posix_spawn and system; every child must give its own status and
//       the parent's frames must survive the shared stack.
// Exit: 0
// Calls: by_vfork=3 become=3 by_spawn=3 by_system=3 tick=1200
#include "case.h"

#include <spawn.h>

KEEP void become(char **arguments)
{
    execv(arguments[0], arguments);
    _exit(127);
}

KEEP int by_vfork(char **arguments)
{
    int status;
    pid_t pid = vfork();
    if (pid == 0)
        become(arguments);
    CHECK(waitpid(pid, &status, 0) == pid);
    return status;
}

KEEP int by_spawn(char **arguments)
{
    int status;
    pid_t pid;
    CHECK(posix_spawn(&pid, arguments[0], NULL, NULL, arguments, environ) == 0);
    CHECK(waitpid(pid, &status, 0) == pid);
    return status;
}

KEEP int by_system(char **arguments)
{
    char command[4096];
    snprintf(command, sizeof command, "'%s' %s", arguments[0], arguments[1]);
    return system(command);
}

int main(int argc, char **argv)
{
    char *arguments[] = { argv[0], "child", NULL };
    for (int round = 0; round < 3; round++) {
        work(100);
        if (argc > 1)
            return 5;
        CHECK(by_vfork(arguments) == 5 << 8);
        CHECK(by_spawn(arguments) == 5 << 8);
        CHECK(by_system(arguments) == 5 << 8);
    }
    puts("9 children finished");
}
