// What: Sets its ids while threads compute, which glibc does by signalling each of them; every call
//       must return.
// Exit: 0
// Calls: tick=1500
#include "case.h"

static void *worker(void *unused)
{
    for (int i = 0; i < 25; i++) {
        work(20);
        CHECK(setgid(getgid()) == 0 && setuid(getuid()) == 0);
    }
    return unused;
}

int main(void)
{
    run_threads(3, worker);
    puts("150 changes");
}
