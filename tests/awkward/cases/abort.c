// What: Ends by abort; it must die of SIGABRT and no call may be lost.
// Exit: 134
// Calls: tick=2000 finish=1
#include "case.h"

KEEP void finish(void)
{
    abort();
}

int main(void)
{
    work(2000);
    puts("aborting");
    fflush(stdout);
    finish();
}
