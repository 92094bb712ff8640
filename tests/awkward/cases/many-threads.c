// What: Runs 2000 short threads, eight at a time, under a limit of 256 descriptors; none may fail
//       to start, and calls made by key destructors must count.
// Exit: 0
// Calls: worker=2000 advance=22000 on_thread_end=2000
#include "case.h"

static pthread_key_t key;
static _Atomic long ticks;

KEEP void advance(void)
{
    burn(4000);
    ticks++;
}

KEEP void on_thread_end(void *unused)
{
    (void)unused, advance();
}

KEEP void *worker(void *unused)
{
    pthread_setspecific(key, &key);
    for (int i = 0; i < 10; i++)
        advance();
    return unused;
}

int main(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 256, 256 }) == 0);
    CHECK(pthread_key_create(&key, on_thread_end) == 0);
    for (int batch = 0; batch < 250; batch++) {
        run_threads(8, worker);
    }
    CHECK(ticks == 22000 && open("/dev/null", O_RDONLY) >= 0);
    printf("ticks %ld\n", ticks);
}
