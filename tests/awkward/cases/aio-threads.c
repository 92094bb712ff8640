// What: Races the main thread against the threads that glibc makes to announce asynchronous reads;
//       no call may be lost.
// Exit: 0
// Calls: on_read=4 race=25000000
#include "case.h"

#include <aio.h>
#include <semaphore.h>

KEEP void on_read(union sigval done)
{
    for (int i = 0; i < 5; i++)
        race_a_million(NULL);
    sem_post(done.sival_ptr);
}

int main(void)
{
    static struct aiocb requests[4];
    static char bytes[4];
    static sem_t done;
    sem_init(&done, 0, 0);
    for (int i = 0; i < 4; i++) {
        requests[i] = (struct aiocb){ .aio_buf = &bytes[i], .aio_nbytes = 1 };
        requests[i].aio_sigevent = (struct sigevent){ .sigev_notify = SIGEV_THREAD,
                                                      .sigev_notify_function = on_read,
                                                      .sigev_value.sival_ptr = &done };
        CHECK(aio_read(&requests[i]) == 0);
    }
    for (int i = 0; i < 5; i++)
        race_a_million(NULL);
    for (int i = 0; i < 4; i++)
        CHECK(sem_wait(&done) == 0 && aio_return(&requests[i]) >= 0);
    puts("4 reads announced");
}
