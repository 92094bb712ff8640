// What: Protects, drops, moves and unmaps a buffer of its own as a JIT compiler does, and protects
//       some of its data; no call may be lost.
// Exit: 0
// Calls: tick=200
#include "case.h"

enum { SIZE = 1 << 16 };
static _Alignas(SIZE) char data[SIZE];

int main(void)
{
    for (int i = 0; i < 200; i++) {
        char *code = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(mmap(code, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == code);
        CHECK(mprotect(code, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
        CHECK(madvise(code, SIZE, MADV_DONTNEED) == 0);
        CHECK(munmap(mremap(code, SIZE, SIZE / 2, 0), SIZE / 2) == 0);
        CHECK(mprotect(data, SIZE, PROT_READ | PROT_WRITE) == 0);
        tick();
    }
}
