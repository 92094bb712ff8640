// What: Closes every descriptor above 2 and opens 64 files in their place; they must get the lowest
//       numbers and nobody else may write to or close them.
// Exit: 0
// Calls: tick=2000
#include "case.h"

#include <sys/stat.h>

int main(void)
{
    work(1000);
    closefrom(3);
    for (int fd = 3; fd < 67; fd++)
        CHECK(memfd_create("empty", 0) == fd);
    work(1000);
    for (int fd = 3; fd < 67; fd++) {
        struct stat status;
        CHECK(fstat(fd, &status) == 0 && status.st_size == 0);
    }
    puts("64 files untouched");
    CHECK(fclose(stdout) == 0 && fclose(stderr) == 0);
}
