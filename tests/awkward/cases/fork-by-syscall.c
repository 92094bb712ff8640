// What: Forks by syscall(), which libc knows nothing of, and races the child; no call may be lost.
// Needs: x86_64
// Exit: 0
// Calls: race=60000000
#include "case.h"

int main(void)
{
    pid_t first = (pid_t)syscall(SYS_fork);
    pid_t second = first ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : 0;
    for (int i = 0; i < 20; i++)
        race_a_million(NULL);
    if (second)
        printf("children gave %d\n", await_child(first) + await_child(second));
}
