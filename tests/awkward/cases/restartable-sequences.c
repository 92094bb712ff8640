// What: Faults in restartable sequences (rseq) that begin at a function's entry and just after it;
//       the kernel must abort each, which it does not do in a copy of the code.
// Needs: x86_64
// Exit: 0
// Calls: tick=100
#include "case.h"

#include <linux/rseq.h>

extern const long __rseq_offset __attribute__((weak));
extern const unsigned __rseq_size __attribute__((weak));

/* Each reads `word` in a sequence, and returns whether that was aborted. */
int from_entry(struct rseq *area, const int *word);
int after_entry(struct rseq *area, const int *word);

#define ENTER(name) "lea " #name "_cs(%rip), %rax\n mov %rax, 8(%rdi)\n"
#define READ_AND_LEAVE(name)                                                                       \
    "mov (%rsi), %eax\n 2: xor %eax, %eax\n ret\n"                                                 \
    ".byte 0x0f, 0xb9, 0x3d\n .long 0x53053053\n 3: mov $1, %eax\n ret\n"                          \
    ".pushsection __rseq_cs, \"aw\"\n .balign 32\n" #name "_cs: .quad 0, 1b, 2b - 1b, 3b\n"        \
    ".popsection"

ASM_FUNCTION(from_entry, "1:" ENTER(from_entry) READ_AND_LEAVE(from_entry));
ASM_FUNCTION(after_entry, ENTER(after_entry) "1:" READ_AND_LEAVE(after_entry));

static int *page;

static void allow_reading(int signal)
{
    (void)signal;
    mprotect(page, 4096, PROT_READ);
}

/* glibc registers an area for each thread from version 2.35 on. */
static struct rseq *find_area(void)
{
    static struct rseq own;
    char *thread;
    __asm__("mov %%fs:0, %0" : "=r"(thread));
    if (&__rseq_size && __rseq_size)
        return (struct rseq *)(thread + __rseq_offset);
    return syscall(SYS_rseq, &own, sizeof own, 0, 0x53053053) == 0 ? &own : NULL;
}

int main(void)
{
    work(100);
    struct rseq *area = find_area();
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, allow_reading);
    CHECK(!area || from_entry(area, page));
    mprotect(page, 4096, PROT_NONE);
    CHECK(!area || after_entry(area, page));
}
