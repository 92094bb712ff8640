// What: Forbids others to read its memory, as key agents do, then sleeps, starts a thread and
//       forks; all must count.
// Exit: 0
// Calls: tick=1000 race=1000000
#include "case.h"

#include <sys/prctl.h>

int main(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0 && usleep(30000) == 0);
    run_threads(1, race_a_million);
    pid_t pid = fork();
    work(500);
    CHECK(prctl(PR_GET_DUMPABLE) == 0);
    if (pid)
        printf("child gave %d\n", await_child(pid));
}
