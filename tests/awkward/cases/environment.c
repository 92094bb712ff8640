// What: Prints a digest of its environment in order, and finds the auxiliary vector behind it, as
//       language runtimes do; both must be as without tare.
// Exit: 0
// Calls: tick=1000
#include "case.h"

#include <elf.h>
#include <sys/auxv.h>

int main(int argc, char **argv, char **envp)
{
    CHECK(envp == environ && envp == argv + argc + 1);
    unsigned long digest = 0, page_size = 0;
    for (; *envp; envp++)
        for (const char *c = *envp; *c; c++)
            digest = digest * 31 + (unsigned char)*c;
    printf("%td variables, digest %lx\n", envp - environ, digest);
    for (Elf64_auxv_t *entry = (Elf64_auxv_t *)(envp + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_PAGESZ)
            page_size = entry->a_un.a_val;
    CHECK(page_size == getauxval(AT_PAGESZ));
    work(1000);
}
