// What: Makes calls in a child of vfork before it exits; they count for the parent, exactly.
// Exit: 0
// Calls: race=2000000
#include "case.h"

int main(void)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(race_a_million(NULL) != NULL); /* NOLINT(clang-analyzer-unix.Vfork) */
    race_a_million(NULL);
    return await_child(child);
}
