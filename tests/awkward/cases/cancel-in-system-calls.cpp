// What: Cancels threads at any instruction of a loop of short system calls; the unwinder must get
//       from there to the destructor.
// Exit: 0
// Calls: spin=60 release=60
#include "case.h"

static volatile int spinning, released;

extern "C" KEEP void release()
{
    released = released + 1;
}

struct Guard {
    ~Guard()
    {
        release();
    }
};

extern "C" KEEP void spin()
{
    spinning = spinning + 1;
    while (spinning) {
        getppid();
        syscall(SYS_getuid);
    }
    pthread_testcancel(); // Keeps the compiler from deciding that nothing unwinds from here.
}

static void *worker(void *unused)
{
    Guard guard;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    spin();
    return unused;
}

int main()
{
    for (int i = 0; i < 60; i++) {
        pthread_t thread = start_thread(worker, nullptr);
        while (spinning == i)
            usleep(500);
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }
    printf("released %d\n", released);
}
