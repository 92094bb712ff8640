// What: Makes calls from the destructors of thread_local and static objects, which run after a
//       thread's function has returned; they must count.
// Exit: 0
// Calls: release=22
#include "case.h"

#include <thread>

extern "C" KEEP void release()
{
    work(40);
}

struct Guard {
    int uses = 0;
    ~Guard()
    {
        release();
    }
};

static Guard for_process;
static thread_local Guard for_thread;

int main()
{
    for (int i = 0; i < 20; i++)
        std::thread([] { for_thread.uses++; }).join();
    printf("%d uses\n", ++for_thread.uses + ++for_process.uses);
}
