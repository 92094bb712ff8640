// What: Opens and closes a descriptor while threads come and go; it must get the lowest free number
//       every time.
// Exit: 0
// Calls: tick=600
#include "case.h"

static _Atomic int finished;

static void *short_lived(void *unused)
{
    tick();
    return unused;
}

static void *churn(void *unused)
{
    for (int i = 0; i < 300; i++)
        run_threads(2, short_lived);
    finished = 1;
    return unused;
}

int main(void)
{
    closefrom(3);
    pthread_t thread = start_thread(churn, NULL);
    while (!finished)
        CHECK(dup(0) == 3 && close(3) == 0);
    join_thread(thread);
    puts("always 3");
}
