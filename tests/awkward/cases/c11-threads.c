// What: Races four threads made by thrd_create, which does not go through pthread_create; no call
//       may be lost.
// Exit: 0
// Calls: worker=4 race=20000000
#include "case.h"

#include <threads.h>

KEEP int worker(void *unused)
{
    for (int i = 0; i < 5; i++)
        race_a_million(unused);
    thrd_exit(-7);
}

int main(void)
{
    thrd_t threads[4];
    int result;
    for (int i = 0; i < 4; i++)
        CHECK(thrd_create(&threads[i], worker, NULL) == thrd_success);
    for (int i = 0; i < 4; i++)
        CHECK(thrd_join(threads[i], &result) == thrd_success && result == -7);
    puts("4 threads finished");
}
