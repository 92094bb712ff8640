// What: Is large enough to run from tare's cache, and finds its own file in /proc/self/maps.
// Exit: 0
// Calls: tick=200 race=1000000
#include "case.h"

__asm__(".pushsection .text\n.fill 5 << 20, 1, 0x90\n.popsection");

int main(void)
{
    work(100);
    pthread_t thread = start_thread(race_a_million, NULL);
    char program[4096] = "", line[4400];
    CHECK(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    FILE *maps = fopen("/proc/self/maps", "r");
    int found = 0;
    while (fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
        found += start <= (unsigned long)main && (unsigned long)main < end && strstr(line, program);
        CHECK(!strstr(line, ".code") && !(strstr(line, program) && strstr(line, " ---p ")));
    }
    CHECK(found == 1);
    join_thread(thread);
    work(100);
}
