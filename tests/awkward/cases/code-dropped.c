// What: Drops a page of its code with madvise, or maps it from its file again; no count may be too
//       low.
// Exit: 0
// Calls: tick=400?
#include "case.h"

#include <stdint.h>

extern const char file_start[] __asm__("__ehdr_start");

int main(void)
{
    void (*volatile function)(void) = tick;
    size_t page_bytes = (size_t)getpagesize();
    char *page = (char *)((uintptr_t)function & -page_bytes);
    pid_t child = fork();
    work(100);
    if (child == 0)
        CHECK(madvise(page, page_bytes, MADV_DONTNEED) == 0);
    else
        CHECK(mmap(page, page_bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
                   open("/proc/self/exe", O_RDONLY), page - file_start) == page);
    work(100);
    return child ? await_child(child) : 0;
}
