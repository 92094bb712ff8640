// What: Reads from and writes to copies of itself through popen; the bytes, statuses and calls of
//       each must arrive.
// Exit: 0
// Calls: tick=1000
#include "case.h"

int main(int argc, char **argv)
{
    char line[64];
    if (argc > 1) {
        work(500);
        CHECK(fgets(line, sizeof line, stdin));
        printf("%s got %s", argv[1], line);
        return 3;
    }
    FILE *writer = popen("./case writer", "w");
    CHECK(writer && fputs("hello\n", writer) >= 0 && pclose(writer) == 3 << 8);
    FILE *reader = popen("echo again | ./case reader", "r");
    CHECK(reader && fgets(line, sizeof line, reader) && pclose(reader) == 3 << 8);
    fputs(line, stdout);
}
