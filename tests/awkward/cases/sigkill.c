// What: Ends by sending itself SIGKILL; it must die of that signal and no call may be lost.
// Exit: 137
// Calls: tick=2000 finish=1
#include "case.h"

KEEP void finish(void)
{
    kill(getpid(), SIGKILL);
}

int main(void)
{
    work(2000);
    puts("killing");
    fflush(stdout);
    finish();
}
