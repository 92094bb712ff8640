// What: Starts a daemon, which leaves its session, folder and descriptors, loses its parent and
//       then starts a thread; its calls must count.
// Exit: 0
// Calls: tick=1000 race=1000000
#include "case.h"

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        CHECK(daemon(0, 0) == 0 && dup2(ends[1], 1) == 1);
        closefrom(3);
        work(1000);
        run_threads(1, race_a_million);
        return puts("served") < 0;
    }
    close(ends[1]);
    CHECK(await_child(pid) == 0);
    for (char byte; read(ends[0], &byte, 1) == 1;)
        putchar(byte);
}
