// What: Works a little and execs, 30 times over; a sample that is due during an exec must not kill
//       the next image.
// Exit: 0
// Calls: tick=1500
#include "case.h"

int main(int argc, char **argv)
{
    char marks[64];
    work(50);
    if (snprintf(marks, sizeof marks, "%sx", argc > 1 ? argv[1] : "") < 30)
        return execl("./case", "case", marks, NULL);
    puts(marks);
}
