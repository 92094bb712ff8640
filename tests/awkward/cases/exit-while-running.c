// What: Exits from a thread while the others compute, sleep and start more threads; the status and
//       every finished call must be kept.
// Exit: 9
// Calls: tick=1500
#include "case.h"

static pthread_barrier_t ready;

static void *busy(void *unused)
{
    work(500);
    pthread_barrier_wait(&ready);
    for (;;)
        race_a_million(unused);
}

static void *leave(void *unused)
{
    work(500);
    pthread_barrier_wait(&ready);
    usleep(5000);
    puts("leaving");
    exit(9);
}

int main(void)
{
    pthread_barrier_init(&ready, NULL, 4);
    start_thread(busy, NULL);
    start_thread(busy, NULL);
    start_thread(leave, NULL);
    pthread_barrier_wait(&ready);
    for (;;)
        run_threads(2, race_a_million);
}
