// What: Carries errno and the floating-point state across calls, samples and a thread's first call;
//       errno must start at 0 and nothing may change.
// Build: -lm
// Exit: 0
// Calls: worker=2 fail_with=40000 read_errno=40000
#include "case.h"

#include <fenv.h>

KEEP void fail_with(int code)
{
    errno = code;
    burn(3000);
}

KEEP int read_errno(void)
{
    return errno;
}

KEEP void *worker(void *unused)
{
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    for (int code = 1000; code < 21000; code++) {
        fail_with(code);
        CHECK(read_errno() == code);
    }
    CHECK(fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == 0);
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(errno == 0);
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    worker(NULL);
    CHECK(pthread_join(thread, NULL) == 0);
    puts("errno kept");
}
