// What: Is built with AddressSanitizer, whose runtime insists on being loaded first; it must start,
//       run a thread and pass its leak check.
// Build: -fsanitize=address
// Exit: 0
// Calls: worker=2 round_trip=2000
#include "case.h"

KEEP int round_trip(int value)
{
    char text[32];
    snprintf(text, sizeof text, "%d", value);
    char *copy = strdup(text);
    burn(30000);
    value = atoi(copy);
    free(copy);
    return value;
}

KEEP void *worker(void *unused)
{
    for (int i = 0; i < 1000; i++)
        CHECK(round_trip(i) == i);
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    worker(NULL);
    CHECK(pthread_join(thread, NULL) == 0);
    puts("2000 round trips");
}
