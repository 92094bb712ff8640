// What: Makes reads and writes that keep the kernel busy for many ticks; having no handlers, it
//       must never get a short one.
// Exit: 0
// Calls: drain=1
#include "case.h"

#include <sys/random.h>

enum { SIZE = 16 << 20 };
static char buffer[SIZE];
static int ends[2];

KEEP void *drain(void *unused)
{
    char piece[4096];
    while (read(ends[0], piece, sizeof piece) > 0)
        burn(1000);
    return unused;
}

int main(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 20; i++)
        CHECK(read(zero, buffer, SIZE) == SIZE);
    CHECK(getrandom(buffer, SIZE, 0) == SIZE);
    CHECK(pipe(ends) == 0);
    pthread_t reader = start_thread(drain, NULL);
    CHECK(write(ends[1], buffer, SIZE) == SIZE && close(ends[1]) == 0);
    join_thread(reader);
    puts("every transfer was whole");
}
