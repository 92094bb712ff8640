// What: Fills every writable shared mapping that it has with noise, as a wild pointer might; tare
//       must survive and save a readable profile.
// Exit: 0
// Calls: none
#include "case.h"

enum { MOST_BYTES = 4 << 20 }; // Of one mapping, which may be large and sparse.

static void scribble(unsigned long seed)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    for (char line[4096], access[5]; fgets(line, sizeof line, maps);) {
        unsigned long start, end;
        CHECK(sscanf(line, "%lx-%lx %4s", &start, &end, access) == 3);
        if (strcmp(access, "rw-s") != 0)
            continue;
        for (unsigned long at = start; at < end && at < start + MOST_BYTES; at += sizeof seed) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            *(volatile unsigned long *)at = seed >> (seed >> 58); // Numbers of every size.
        }
    }
    fclose(maps);
}

int main(void)
{
    for (int round = 0; round < 5; round++) {
        work(300);
        scribble(round);
        usleep(15000);
    }
    puts("scribbled");
}
