// What: Reads the numbers 1 to 1000, one a line, from standard input; it must get every line and
//       then the end of the file.
// Exit: 0
// Calls: parse=1000
#include "case.h"

KEEP long parse(const char *line)
{
    burn(40000);
    return atol(line);
}

int main(void)
{
    char line[32];
    long lines = 0;
    while (fgets(line, sizeof line, stdin))
        CHECK(parse(line) == ++lines);
    CHECK(feof(stdin) && lines == 1000);
    printf("%ld lines\n", lines);
}
