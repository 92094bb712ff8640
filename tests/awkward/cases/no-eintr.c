// What: Alternates work with nanosleep, poll, select and epoll_wait beside a busy thread; having no
//       handlers, it must never see EINTR.
// Exit: 0
// Calls: wait_once=600 busy=1
#include "case.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

KEEP int wait_once(int kind, int epoll)
{
    struct epoll_event event;
    switch (kind) {
    case 0:
        return nanosleep(&(struct timespec){ 0, 200000 }, NULL);
    case 1:
        return poll(NULL, 0, 1);
    case 2:
        return select(0, NULL, NULL, NULL, &(struct timeval){ 0, 200 });
    default:
        return epoll_wait(epoll, &event, 1, 1);
    }
}

KEEP void *busy(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL); // Signals for the process now go to the sleeper.
    burn(70000000);
    return unused;
}

int main(void)
{
    pthread_t thread;
    int epoll = epoll_create1(0), interrupted = 0;
    CHECK(pthread_create(&thread, NULL, busy, NULL) == 0);
    for (int i = 0; i < 600; i++) {
        burn(100000);
        interrupted += wait_once(i % 4, epoll) != 0;
    }
    CHECK(pthread_join(thread, NULL) == 0 && interrupted == 0);
    puts("600 waits, none interrupted");
}
