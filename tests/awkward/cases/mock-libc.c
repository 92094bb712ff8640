// What: Mocks functions of libc that tare hooks, then starts threads and mocks a function of its
//       own; libc's code must look untouched, the fakes must run, and no count may be too low.
// Needs: x86_64
// Exit: 0
// Calls: race=4000000?
#include "mock.h"

static char *fake_getenv(const char *name)
{
    return (char *)name;
}

static int fake_create(void)
{
    return EAGAIN;
}

static void mock_and_print_original(struct mock *mock, const char *name, void *fake)
{
    mock_prepare(mock, dlsym(RTLD_NEXT, name), fake);
    mock_toggle(mock, mprotect);
    for (int i = 0; i < MOCK_BYTES; i++)
        printf("%02x%c", mock->bytes[i], i + 1 < MOCK_BYTES ? ' ' : '\n');
}

int main(void)
{
    static struct mock mock;
    mock_and_print_original(&mock, "getenv", (void *)fake_getenv);
    puts(getenv("NOT_SET"));
    mock_toggle(&mock, mprotect);
    CHECK(!getenv("NOT_SET"));

    pthread_t thread;
    mock_and_print_original(&mock, "pthread_create", (void *)fake_create);
    CHECK(pthread_create(&thread, NULL, race_a_million, NULL) == EAGAIN);
    mock_toggle(&mock, mprotect);
    run_threads(4, race_a_million);
    try_mock(mprotect);
}
