// What: Races children made by clone(), one with a copy of its memory and one that shares it; no
//       call may be lost.
// Exit: 0
// Calls: child=2 race=30000000
#include "case.h"

#include <sched.h>

KEEP int child(void *unused)
{
    for (int i = 0; i < 10; i++)
        race_a_million(unused);
    return 6;
}

int main(void)
{
    static _Alignas(16) char stacks[2][65536];
    pid_t copy = clone(child, stacks[0] + sizeof stacks[0], SIGCHLD, NULL);
    pid_t sharer = clone(child, stacks[1] + sizeof stacks[1], CLONE_VM | SIGCHLD, NULL);
    for (int i = 0; i < 10; i++)
        race_a_million(NULL);
    printf("children gave %d\n", await_child(copy) + await_child(sharer));
}
