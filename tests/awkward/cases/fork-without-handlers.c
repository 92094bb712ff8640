// What: Forks by _Fork, which runs no pthread_atfork handlers, and races the child; no call may be
//       lost.
// Needs: glibc-2.34
// Exit: 0
// Calls: race=40000000
#include "case.h"

int main(void)
{
    pid_t pid = _Fork();
    for (int i = 0; i < 20; i++)
        race_a_million(NULL);
    if (pid)
        printf("child gave %d\n", await_child(pid));
}
