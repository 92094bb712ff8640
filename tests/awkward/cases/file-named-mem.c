// What: Writes to an ordinary file named mem, which must not be taken for /proc/self/mem.
// Exit: 0
// Calls: tick=100
#include "case.h"

int main(void)
{
    int folder = open(".", O_RDONLY | O_DIRECTORY);
    CHECK(open("mem", O_WRONLY | O_CREAT, 0600) >= 0 && open("mem", O_RDWR) >= 0);
    CHECK(openat(folder, "mem", O_WRONLY) >= 0 && unlink("mem") == 0);
    work(100);
}
