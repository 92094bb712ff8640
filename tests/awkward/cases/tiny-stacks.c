// What: Works in threads with the smallest allowed stack and only 1 KiB of it left, too little for
//       a signal frame; the stack must not overflow.
// Exit: 0
// Calls: worker=4 near_the_edge=4 advance=400
#include "case.h"

#include <limits.h>

KEEP long advance(void)
{
    burn(300000);
    return 1;
}

KEEP long near_the_edge(char *lowest)
{
    volatile char buffer[(char *)__builtin_frame_address(0) - lowest - 1024];
    buffer[0] = 0;
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum += advance();
    return sum + buffer[0];
}

KEEP void *worker(void *unused)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    (void)unused;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    CHECK((char *)&size - (char *)lowest > 8192); // Thread-local data lives here too.
    return (void *)near_the_edge(lowest);
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t threads[4];
    void *sum;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], &attributes, worker, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], &sum) == 0 && (long)sum == 100);
    puts("4 threads finished");
}
