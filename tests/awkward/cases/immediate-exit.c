// What: Ends by _exit, which runs no handlers or destructors; its status and every call must be
//       kept.
// Exit: 42
// Calls: tick=1000
#include "case.h"

int main(void)
{
    work(1000);
    _exit(42);
}
