// What: Races the main thread against threads that glibc makes for SIGEV_THREAD timers; no call may
//       be lost.
// Exit: 0
// Calls: on_timer=4 race=25000000
#include "case.h"

#include <semaphore.h>
#include <time.h>

static sem_t done;

KEEP void on_timer(union sigval value)
{
    for (int i = 0; i < 5; i++)
        race_a_million(NULL);
    sem_post(value.sival_ptr);
}

int main(void)
{
    sem_init(&done, 0, 0);
    struct sigevent event = { .sigev_notify = SIGEV_THREAD,
                              .sigev_notify_function = on_timer,
                              .sigev_value.sival_ptr = &done };
    for (int i = 0; i < 4; i++) {
        timer_t timer;
        CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
        CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value = { 0, 1000 } }, NULL) == 0);
    }
    for (int i = 0; i < 5; i++)
        race_a_million(NULL);
    for (int i = 0; i < 4; i++)
        CHECK(sem_wait(&done) == 0);
    puts("4 timers fired");
}
