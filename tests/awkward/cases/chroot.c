// What: Shuts itself in a folder with no /proc, /dev or /tmp, then starts a thread and forks; both
//       must count.
// Needs: root
// Exit: 0
// Calls: tick=1000 race=1000000
#include "case.h"

int main(void)
{
    CHECK(chroot(".") == 0);
    run_threads(1, race_a_million);
    pid_t pid = fork();
    work(500);
    if (pid)
        printf("child gave %d\n", await_child(pid));
}
