// What: Blocks all signals in its workers; the mask must read back as it was set and no signal may
//       be left pending.
// Exit: 0
// Calls: worker=3 tick=3000
#include "case.h"

KEEP void *worker(void *unused)
{
    sigset_t all, mask, pending;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    work(1000);
    CHECK(pthread_sigmask(SIG_SETMASK, NULL, &mask) == 0 && sigpending(&pending) == 0);
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (number == SIGKILL || number == SIGSTOP)
            continue;
        CHECK(sigismember(&mask, number) == sigismember(&all, number));
        CHECK(sigismember(&pending, number) != 1);
    }
    return unused;
}

int main(void)
{
    run_threads(3, worker);
    puts("masks intact, nothing pending");
}
