// What: Lists its threads and descriptors, as sandboxes do before unshare; it must find only its
//       own.
// Exit: 0
// Calls: tick=1000
#include "case.h"

#include <dirent.h>

static int entries(const char *path)
{
    DIR *folder = opendir(path);
    CHECK(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

int main(void)
{
    work(1000);
    printf("%d tasks, %d descriptors\n", entries("/proc/self/task"), entries("/proc/self/fd"));
}
