// What: Writes to a pipe that nobody reads; it must die of SIGPIPE, whatever tare does with that
//       signal itself.
// Exit: 141
// Calls: tick=1000
#include "case.h"

int main(void)
{
    int ends[2];
    work(1000);
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    CHECK(write(ends[1], "x", 1) == 1);
}
