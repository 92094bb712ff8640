// What: Races a child made by clone() with a copy of its memory; no call may be lost.
// Exit: 0
// Calls: child=1 race=20000000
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
    static _Alignas(16) char stack[65536];
    pid_t copy = clone(child, stack + sizeof stack, SIGCHLD, NULL);
    for (int i = 0; i < 10; i++)
        race_a_million(NULL);
    printf("child gave %d\n", await_child(copy));
}
