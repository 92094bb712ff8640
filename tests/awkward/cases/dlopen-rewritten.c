// What: Writes two libraries in turn over one file, and loads it each time. The file keeps its
// inode,
//       size and time of modification, and several writes fall within one tick of the kernel's
//       clock. The libraries differ only in a constant. Each load must run its own code.
// Library: -DLIBRARY -DANSWER=1001
// Library: -DLIBRARY -DANSWER=1002
// Exit: 0
// Calls: plugin_run=40
#include "case.h"

#include <fcntl.h>
#include <sys/stat.h>

#ifdef LIBRARY
static volatile int zero;

KEEP int plugin_run(void)
{
    return zero + ANSWER;
}
#else
static void overwrite_with(const char *path)
{
    static char bytes[64 << 10];
    int from = open(path, O_RDONLY), to = open("current.so", O_WRONLY | O_CREAT, 0700);
    CHECK(read(from, bytes, sizeof bytes) > 0);
    CHECK(write(to, bytes, sizeof bytes) == sizeof bytes);
    CHECK(futimens(to, (struct timespec[2]){ { 1, 0 }, { 1, 0 } }) == 0);
    CHECK(close(from) == 0 && close(to) == 0);
}

int main(void)
{
    for (int i = 0; i < 40; i++) {
        int is_second = i / 4 % 2;
        overwrite_with(is_second ? "libdlopen-rewritten2.so" : "libdlopen-rewritten.so");
        void *library = open_library("./current.so");
        CHECK(run_plugin(library) == 1001 + is_second);
        CHECK(dlclose(library) == 0);
    }
    puts("40 loads");
}
#endif
