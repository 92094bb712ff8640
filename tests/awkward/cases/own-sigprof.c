// What: Profiles itself with SIGPROF and setitimer; it must find both unused, get one signal per
//       timer armed, and survive resetting every handler.
// Exit: 0
// Calls: on_sigprof=10 await_timer=10
#include "case.h"

static volatile sig_atomic_t received;

KEEP void on_sigprof(int number)
{
    received += number == SIGPROF;
}

KEEP void await_timer(void)
{
    int before = received;
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { 0, 4000 } }, NULL) == 0);
    for (int i = 0; i < 10000 && received == before; i++)
        burn(100000);
}

int main(void)
{
    struct sigaction old;
    struct itimerval timer;
    CHECK(sigaction(SIGPROF, &(struct sigaction){ .sa_handler = on_sigprof }, &old) == 0);
    CHECK(old.sa_handler == SIG_DFL);
    CHECK(getitimer(ITIMER_PROF, &timer) == 0 && !timerisset(&timer.it_value));
    for (int i = 0; i < 10; i++)
        await_timer();
    burn(40000000);
    CHECK(received == 10);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    burn(40000000);
    printf("received %d\n", received);
}
