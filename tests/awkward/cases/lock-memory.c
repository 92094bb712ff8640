// What: Locks all its memory, under a limit of 8 MB unless it is root, and starts threads; the
// calls
//       must succeed, its own memory must be locked, and none of tare's may become resident.
// Exit: 0
// Calls: tick=800
#include "case.h"

enum { THREADS = 8 };

static long status_kb(const char *key)
{
    char line[256];
    long size_kb = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            size_kb = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return size_kb;
}

static void *run(void *unused)
{
    work(100);
    return unused;
}

static int is_resident(void *page)
{
    unsigned char flags = 0;
    CHECK(mincore(page, 1, &flags) == 0);
    return flags & 1;
}

int main(void)
{
    static _Alignas(65536) char untouched[65536];
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 << 20, 8 << 20 });
    CHECK(mlockall(0) == -1 && errno == EINVAL);
    long before_kb = status_kb("VmRSS:");
    /* It fails, with or without tare, where the hard limit is lower. */
    int result = mlockall(MCL_CURRENT | MCL_FUTURE);
    printf("mlockall gave %d; resident: %d\n", result, result == 0 && is_resident(untouched));

    pthread_attr_t small;
    pthread_t threads[THREADS];
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, run, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK(status_kb("VmHWM:") - before_kb < 8 << 10 && status_kb("VmLck:") < 8 << 10);

    char *large = mmap(NULL, 16 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("16 MB more: %s\n", large == MAP_FAILED ? "refused" : "mapped");
}
