/* Reads its own code in the ways that JIT compilers, loaders and integrity checks do. Functions
 * named read_* must stay as they are; those named free_* may be patched. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KEEP __attribute__((noinline, used))
#define ASSEMBLY(name, body)                                                                       \
    int name(int);                                                                                 \
    __asm__(".text; .p2align 4; .globl " #name "; .type " #name ", @function; " #name              \
            ": .cfi_startproc; " body "; .cfi_endproc; .size " #name ", . - " #name)
#define ADDING(n) "lea " #n "(%rdi), %eax; rol %eax; ror %eax; ret"

typedef int function(int);
static unsigned char *page;
static volatile size_t some_bytes = 16;
extern unsigned char __start_templates[], __stop_templates[];
extern unsigned char labelled_end[] __attribute__((visibility("hidden")));

ASSEMBLY(free_before, ADDING(1));
ASSEMBLY(read_by_memcpy, ADDING(2));
ASSEMBLY(read_by_moves, ADDING(3));
ASSEMBLY(read_by_helper, ADDING(4));
ASSEMBLY(read_by_loop, ADDING(5));
ASSEMBLY(read_first, "push %rax; {disp32} call read_second; pop %rcx; ret");
ASSEMBLY(read_second, ADDING(6));
ASSEMBLY(free_as_bound, ADDING(7));
ASSEMBLY(read_from_table, ADDING(8) "; .globl labelled_end; labelled_end:");
ASSEMBLY(read_to_rewrite, "mov $9, %eax; ret");
ASSEMBLY(read_to_print, ADDING(10));
ASSEMBLY(free_as_callback, ADDING(11));

__attribute__((section("templates"))) KEEP static int read_in_section(int n)
{
    return n * 1000 + 12;
}

static struct template
{
    void *start, *end;
}
volatile table[] = { { read_from_table, labelled_end }, { __start_templates, __stop_templates } };

KEEP static void free_run_page(void)
{
    printf("%d\n", ((function *)page)(100));
}

KEEP static void free_install(const void *code)
{
    memcpy(page, code, some_bytes);
}

KEEP static void free_copy(void)
{
    memcpy(page, read_by_memcpy, some_bytes);
    free_run_page();
    memcpy(page, read_by_moves, 16);
    free_run_page();
    free_install(read_by_helper);
    free_run_page();
}

KEEP static void free_copy_two(void)
{
    some_bytes = (uintptr_t)free_as_bound - (uintptr_t)read_first;
    free_install(read_first);
    free_run_page();
}

KEEP static void free_copy_table(void)
{
    for (int i = 0; i < 2; i++) {
        memcpy(page, table[i].start, (char *)table[i].end - (char *)table[i].start);
        free_run_page();
    }
}

KEEP static void free_checksum(void)
{
    unsigned sum = 0;
    for (const unsigned char *byte = (void *)read_by_loop; *byte != 0xc3; byte++)
        sum = sum * 31 + *byte;
    printf("%u\n", sum);
    fwrite(read_to_print, 1, some_bytes / 4, stdout);
}

KEEP static void free_rewrite(void)
{
    unsigned char *code = (void *)read_to_rewrite;
    if (mprotect((void *)((uintptr_t)code & -4096), 8192, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        code[1] = 13;
    printf("%d\n", read_to_rewrite(0));
}

KEEP static int free_apply(function *callback)
{
    return callback(1) + 1;
}

/* Only with an argument does it rewrite its code, since that ends all counting. */
int main(int argc, char **argv)
{
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    free_copy();
    free_copy_two();
    free_copy_table();
    free_checksum();
    if (argc > 1 && strcmp(argv[1], "rewrite") == 0)
        free_rewrite();
    printf("%d\n", free_apply(free_as_callback) + free_before(1) + free_as_bound(1));
}
