// What: Makes calls from pthread_atfork handlers, then threads and grandchildren in the child; each
//       call must count once.
// Exit: 0
// Calls: before=3 in_parent=3 in_child=3 race=8000000
#include "case.h"

KEEP void before(void)
{
    work(50);
}

KEEP void in_parent(void)
{
    work(60);
}

KEEP void in_child(void)
{
    work(70);
}

int main(void)
{
    pthread_atfork(before, in_parent, in_child);
    pid_t pid = 0;
    for (int generation = 0; generation < 3 && pid == 0; generation++)
        pid = fork();
    run_threads(2, race_a_million);
    return pid ? await_child(pid) : 0;
}
