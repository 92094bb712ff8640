// What: Blocks all signals and takes them with sigwait and a signalfd; it must receive exactly the
//       signals that it sent itself.
// Exit: 0
// Calls: by_sigwait=50 by_signalfd=50
#include "case.h"

#include <sys/signalfd.h>

static sigset_t all;

KEEP int by_sigwait(void)
{
    int number;
    CHECK(sigwait(&all, &number) == 0);
    return number;
}

KEEP int by_signalfd(int fd)
{
    struct signalfd_siginfo info[2];
    CHECK(read(fd, info, sizeof info) == sizeof info[0]);
    return info[0].ssi_signo;
}

int main(void)
{
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    int fd = signalfd(-1, &all, 0);
    for (int i = 0; i < 100; i++) {
        int sent = i % 3 ? SIGUSR1 : SIGRTMAX;
        kill(getpid(), sent);
        burn(1200000);
        int received = i % 2 ? by_signalfd(fd) : by_sigwait();
        CHECK(received == sent);
    }
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){ 0, 0 }) == -1);
    puts("100 signals, all its own");
}
