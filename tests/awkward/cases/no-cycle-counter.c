// What: Forbids itself the cycle counter, and then writes to a pipe and exits.
// Needs: x86_64
// Exit: 0
// Calls: main=1
#include "case.h"

#include <sys/prctl.h>

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    CHECK(write(ends[1], "x", 1) == 1);
}
