// What: Races a child made by clone() that shares its memory, and so its counters; the count must
//       be exact or unknown.
// Exit: 0
// Calls: race=200000000?
#include "case.h"

#include <sched.h>

KEEP int run(void *unused)
{
    for (int i = 0; i < 100; i++)
        race_a_million(unused);
    return 6;
}

int main(void)
{
    static _Alignas(16) char stack[65536];
    pid_t child = clone(run, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    run(NULL);
    printf("child gave %d\n", await_child(child));
}
