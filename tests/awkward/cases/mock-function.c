// What: Mocks one of its functions, in forked children and then itself, by each way to make code
//       writable; the fake must run, and no count may be too low.
// Needs: x86_64
// Exit: 0
// Calls: fake_charge=4? tick=400?
#include "mock.h"

static int by_syscall(void *page, size_t size, int protection)
{
    return (int)syscall(SYS_mprotect, page, size, protection);
}

static int by_key(void *page, size_t size, int protection)
{
    return pkey_mprotect(page, size, protection, -1);
}

int main(void)
{
    int (*const ways[])(void *, size_t, int) = { by_syscall, by_key, mprotect };
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0) {
            try_mock(ways[i]);
            work(100);
            return 0;
        }
        CHECK(await_child(child) == 0);
    }
    try_mock(mprotect);
    work(100);
}
