// What: Computes with every signal blocked by a raw call, and then starts a program that tare does
//       not follow. That program unblocks them, and must find none pending.
// Exit: 0
// Calls: tick=8000
#include "case.h"

int main(int argc, char **argv)
{
    long all = -1, none = 0;
    if (argc > 1) {
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
        puts("no signal was pending");
        return 0;
    }
    work(6000);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    work(2000);
    /* tare leaves a program alone if it seems to belong to another tare. */
    execve(argv[0], (char *[]){ argv[0], "again", NULL }, (char *[]){ "TARE_RECORDER=", NULL });
    return 1;
}
