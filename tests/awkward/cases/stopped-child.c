// What: Stops and continues a busy child; wait must report each change, and the child's calls must
//       count.
// Exit: 0
// Calls: tick=1000
#include "case.h"

int main(void)
{
    pid_t pid = fork();
    CHECK(pid >= 0);
    for (int i = 0; i < 5; i++) {
        if (pid == 0) {
            work(200);
            raise(SIGSTOP);
            continue;
        }
        int status;
        CHECK(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
        CHECK(kill(pid, SIGCONT) == 0);
    }
    if (pid)
        printf("child gave %d\n", await_child(pid));
}
