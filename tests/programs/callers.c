/* One function called in every way, a known number of times from each place. */
#include "clocks.h"

#include <pthread.h>
#include <stdlib.h>

static volatile long sink;

KEEP void leaf(void)
{
    sink++;
}

static void (*volatile pointer)(void) = leaf;

KEEP void directly(void)
{
    for (int i = 0; i < 10; i++)
        leaf();
    leaf();
    sink++;
}

KEEP void by_pointer(void)
{
    for (int i = 0; i < 100; i++)
        pointer();
    sink++;
}

KEEP void by_tail_call(void)
{
    sink++;
    leaf();
}

KEEP void jump_by_pointer(void)
{
    sink++;
    pointer();
}

KEEP void by_two_tail_calls(void)
{
    sink++;
    jump_by_pointer();
}

KEEP void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    sink++;
}

KEEP int compare(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

KEEP void *work(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        directly();
        by_pointer();
        by_tail_call();
        by_two_tail_calls();
    }
    recurse(7);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL))
        return 1;
    work(NULL);
    char pair[] = { 2, 1 };
    qsort(pair, sizeof pair, 1, compare);
    return pthread_join(thread, NULL);
}
