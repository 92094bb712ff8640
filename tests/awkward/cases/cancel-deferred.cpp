// What: Cancels threads that sleep under ten frames with destructors; every destructor must run.
// Exit: 0
// Calls: descend=200 release=200
#include "case.h"

static int released;

extern "C" KEEP void release()
{
    work(5);
    released++;
}

struct Guard {
    ~Guard()
    {
        release();
    }
};

extern "C" KEEP void descend(int depth)
{
    Guard guard;
    if (depth > 1)
        descend(depth - 1);
    else
        pause();
}

int main()
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread = start_thread([](void *unused) { return descend(10), unused; }, nullptr);
        usleep(500);
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }
    printf("released %d\n", released);
}
