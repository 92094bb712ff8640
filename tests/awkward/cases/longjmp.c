// What: Leaves 20 frames by longjmp and leaves a signal handler by siglongjmp; the frames that
//       survive must still return to their own callers.
// Exit: 0
// Calls: attempt=2000 descend=42000 on_signal=1000
#include "case.h"

#include <setjmp.h>

static jmp_buf plain;
static sigjmp_buf masked;
static volatile int returned;

KEEP void on_signal(int number)
{
    burn(30000);
    siglongjmp(masked, number);
}

KEEP void descend(int depth, int by_signal)
{
    if (depth > 0) {
        descend(depth - 1, by_signal);
    } else {
        burn(45000);
        if (by_signal)
            raise(SIGUSR1);
        else
            longjmp(plain, 1);
    }
    returned++;
}

KEEP int attempt(int by_signal)
{
    if (setjmp(plain))
        return 1;
    if (sigsetjmp(masked, 1))
        return 2;
    descend(20, by_signal);
    return 0;
}

int main(void)
{
    signal(SIGUSR1, on_signal);
    int sum = 0;
    for (int i = 0; i < 2000; i++)
        sum += attempt(i % 2);
    CHECK(sum == 3000 && returned == 0);
    printf("sum %d\n", sum);
}
