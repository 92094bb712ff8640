// What: Calls one short function from four threads at once; no entry may be lost to a race.
// Exit: 0
// Calls: worker=4 advance=400000
#include "case.h"

static pthread_barrier_t start;

KEEP long advance(long value)
{
    return value * 3 + 1;
}

KEEP void *worker(void *unused)
{
    long sum = 0;
    (void)unused;
    for (int round = 0; round < 10; round++) {
        pthread_barrier_wait(&start);
        for (int i = 0; i < 10000; i++)
            sum += advance(i);
        burn(3000000);
    }
    return (void *)sum;
}

int main(void)
{
    pthread_t threads[4];
    void *sum = NULL;
    pthread_barrier_init(&start, NULL, 4);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], &sum) == 0 && (long)sum == 1499950000);
    printf("sum %ld\n", (long)sum);
}
