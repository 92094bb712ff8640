// What: Forks from three threads at once while others start and end; no child may hang, and each
//       child's calls must count once.
// Exit: 0
// Calls: tick=1200 race=30000000
#include "case.h"

static void *forker(void *unused)
{
    for (int i = 0; i < 10; i++) {
        pid_t pid = fork();
        work(20);
        if (pid == 0)
            _exit(4);
        run_threads(1, race_a_million);
        CHECK(await_child(pid) == 4);
    }
    return unused;
}

int main(void)
{
    run_threads(3, forker);
    puts("30 children finished");
}
