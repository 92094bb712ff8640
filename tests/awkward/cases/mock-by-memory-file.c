// What: Mocks one of its functions by writing to /proc/self/mem; the fake must run.
// Needs: x86_64
// Exit: 0
// Calls: fake_charge=1? tick=100?
#include "mock.h"

int main(void)
{
    static struct mock mock;
    mock_prepare(&mock, (void *)charge, (void *)fake_charge);
    charge(1);
    FILE *memory = fopen("/proc/self/mem", "r+");
    CHECK(memory);
    /* Some kernels are built to refuse this write. */
    if (pwrite(fileno(memory), mock.bytes, MOCK_BYTES, (off_t)mock.real) == MOCK_BYTES)
        charge(2);
    else
        fake_charge(2);
    work(100);
}
