// What: Is built with UBSan, for which clang puts type data in a function's first bytes; calls by
//       pointer must pass its check.
// Build: -fsanitize=undefined -fno-sanitize-recover=all
// Exit: 0
// Calls: twice=2000?
#include "case.h"

extern "C" KEEP int twice(int value)
{
    burn(15000);
    return 2 * value;
}

int main()
{
    int (*volatile pointer)(int) = twice;
    for (int i = 0; i < 1000; i++)
        CHECK(pointer(i) == twice(i));
    puts("nothing undefined");
}
