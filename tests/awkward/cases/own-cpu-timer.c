// What: Runs a POSIX timer of its own on its thread's CPU clock; each signal must come from that
//       timer and carry its value.
// Exit: 0
// Calls: on_timer=10
#include "case.h"

#include <time.h>

static volatile sig_atomic_t fired;

KEEP void on_timer(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_code == SI_TIMER && info->si_value.sival_int == 77);
    fired++;
}

int main(void)
{
    timer_t timer;
    struct sigevent event = { .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 77 };
    set_handler(SIGRTMIN, on_timer, 0);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    for (int i = 0; i < 10; i++) {
        CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value = { 0, 2000000 } }, NULL) ==
              0);
        while (fired == i)
            burn(1000);
    }
    printf("fired %d\n", fired);
}
