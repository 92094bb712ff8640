// What: Allows itself no file size and no queued signals, then starts threads and forks; it must
//       not be killed for what tare does.
// Exit: 0
// Calls: tick=1000 race=2000000
#include "case.h"

int main(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, 0 }) == 0);
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 0, 0 }) == 0);
    run_threads(2, race_a_million);
    pid_t pid = fork();
    work(500);
    if (pid)
        printf("child gave %d\n", await_child(pid));
}
