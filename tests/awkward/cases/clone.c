// What: Races a child made by clone() with a copy of its memory, then waits for one that shares
//       its memory, and so its counters; no call may be lost.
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
    for (int i = 0; i < 10; i++)
        race_a_million(NULL);
    pid_t sharer = clone(child, stacks[1] + sizeof stacks[1], CLONE_VM | SIGCHLD, NULL);
    printf("children gave %d\n", await_child(copy) + await_child(sharer));
}
