// What: Forks four children that return through frames entered before the fork; earlier calls must
//       count once and wait must find no other child.
// Exit: 0
// Calls: tick=6000 split=4 child=4
#include "case.h"

KEEP int split(void)
{
    pid_t pid = fork();
    CHECK(pid >= 0);
    return pid == 0;
}

KEEP int child(int id)
{
    work(1000);
    return id;
}

int main(void)
{
    work(1000);
    for (int id = 1; id <= 4; id++)
        if (split())
            return child(id);
    work(1000);
    int status, sum = 0, children = 0;
    for (; wait(&status) > 0; children++)
        sum += WIFEXITED(status) ? WEXITSTATUS(status) : 100;
    CHECK(errno == ECHILD && children == 4 && sum == 10);
    printf("%d children, sum %d\n", children, sum);
}
