// What: Tries to exec and spawn what cannot be run; errno must say why, and it must go on being
//       counted.
// Exit: 0
// Calls: tick=1000 race=1000000
#include "case.h"

#include <spawn.h>

int main(int argc, char **argv)
{
    pid_t pid;
    for (int i = 0; i < 10; i++) {
        CHECK(execv("./missing", argv) == -1 && errno == ENOENT);
        CHECK(execv("/dev/null", argv) == -1 && errno == EACCES);
        CHECK(execlp("no-such-program", "x", NULL) == -1);
        CHECK(posix_spawn(&pid, "./missing", NULL, NULL, argv, environ) == ENOENT);
        work(100);
    }
    run_threads(1, race_a_million);
    puts("still here");
}
