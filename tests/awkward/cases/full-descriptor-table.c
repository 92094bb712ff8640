// What: Uses every descriptor that it may have, then starts threads and forks; both must work and
//       count.
// Exit: 0
// Calls: tick=1000 race=2000000
#include "case.h"

int main(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 64 }) == 0);
    int opened = 0;
    while (dup(0) >= 0)
        opened++;
    run_threads(2, race_a_million);
    pid_t pid = fork();
    CHECK(dup(0) < 0);
    work(500);
    if (pid)
        printf("%d descriptors, child gave %d\n", opened, await_child(pid));
}
