// What: Throws from the handler of a fault at the start of a function; the catch clause of that
//       function, or of its caller, must get it.
// Build: -O2 -fnon-call-exceptions
// Needs: gcc
// Exit: 0
// Calls: load=500 load_or_default=500 tick()=500
#include "case.h"

extern "C" KEEP long load(const long *place)
{
    return *place;
}

extern "C" KEEP long load_or_default(const long *place)
{
    try {
        return *place;
    } catch (int) {
        return 7;
    }
}

int main()
{
    set_handler(
        SIGSEGV, [](int number, siginfo_t *, void *) { throw int{ number }; }, SA_NODEFER);
    auto *closed = (long *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long sum = 0;
    for (int i = 0; i < 500; i++) {
        tick();
        sum += load_or_default(closed);
        try {
            load(closed);
        } catch (int number) {
            sum += number;
        }
    }
    CHECK(sum == 500 * (7 + SIGSEGV));
    printf("sum %ld\n", sum);
}
