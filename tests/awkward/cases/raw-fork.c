// What: Forks by instructions of its own, and races the children; no call may be lost, and errno
//       must not change.
// Needs: x86_64
// Exit: 0
// Calls: race=80000000
#include "raw.h"

static void race_and_leave_if_child(long pid)
{
    if (pid != 0)
        return;
    for (int i = 0; i < 20; i++)
        race_a_million(NULL);
    _exit(3);
}

int main(void)
{
    long pids[3];
    errno = EDOM;
    race_and_leave_if_child(pids[0] = inline_call(SYS_fork, 0, 0, 0, 0));
    race_and_leave_if_child(pids[1] = any_call(SYS_clone, SIGCHLD, 0, 0, 0));
    race_and_leave_if_child(pids[2] = branching_call(SYS_fork, 0, 0, 0, 0));
    CHECK(any_call(SYS_execve, (long)"/no/such/file", 0, 0, 0) == -ENOENT && errno == EDOM);
    CHECK(branching_call(-1, 0, 0, 0, 0) == getpid());
    for (int i = 0; i < 20; i++)
        race_a_million(NULL);
    for (int i = 0; i < 3; i++)
        printf("child gave %d\n", await_child((pid_t)pids[i]));
}
