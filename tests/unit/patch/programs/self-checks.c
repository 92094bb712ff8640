/* Reads or copies much of its own code, in the way that a macro selects, or only looks as if it
 * did. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KEEP __attribute__((noinline, used))

typedef int function(int, int);
extern const unsigned char __executable_start[], etext[];
static unsigned hash;
static volatile int zero;

KEEP int scale(int a, int b)
{
    return a * 3 + b;
}

KEEP int shift(int a, int b)
{
    return a * 8 + b * 2;
}

KEEP static void add_to_hash(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + bytes[i];
}

static inline int is_code(const ElfW(Phdr) * header)
{
    return header->p_type == PT_LOAD && header->p_flags & PF_X;
}

#if defined(BY_SEGMENT) || defined(BY_SEGMENT_AND_HELPER) || defined(MEASURES_SEGMENTS) ||         \
    defined(BY_SAVED_SEGMENT)
static const unsigned char *volatile saved_start;
static volatile size_t saved_size;

static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    for (int number = 0; number < info->dlpi_phnum; number++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[number];
        if (!is_code(header))
            continue;
        const unsigned char *start = (const unsigned char *)info->dlpi_addr + header->p_vaddr;
#if defined(BY_SEGMENT)
        for (size_t i = 0; i < header->p_filesz; i++)
            hash = hash * 31 + start[i];
#elif defined(BY_SEGMENT_AND_HELPER)
        add_to_hash(start, header->p_filesz);
#elif defined(BY_SAVED_SEGMENT)
        saved_start = start;
#endif
        saved_size = header->p_filesz;
    }
    return 1;
}
#define VISITS
#elif defined(READS_BUILD_ID)
static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    for (int number = 0; number < info->dlpi_phnum; number++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[number];
        if (is_code(header))
            hash += header->p_filesz;
        else if (header->p_type == PT_NOTE)
            add_to_hash((const unsigned char *)info->dlpi_addr + header->p_vaddr, header->p_filesz);
    }
    return 1;
}
#define VISITS
#endif

struct stencil {
    const char *name;
    const void *code;
    size_t size;
} stencils[] = { { "scale", scale, 32 }, { "shift", shift, 32 } };

#if defined(COPIES_FROM_TABLE) || defined(COPIES_BY_NAME)
static inline __attribute__((always_inline)) int run_copy(const void *code, size_t size)
{
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, size);
    return ((function *)page)(2, 1);
}
#endif

KEEP static void check(void)
{
#if defined(VISITS)
    dl_iterate_phdr(visit, NULL);
#elif defined(BY_BOUNDS)
    for (const unsigned char *byte = (void *)scale; byte < (const unsigned char *)shift; byte++)
        hash = hash * 31 + *byte;
#elif defined(BY_LINKER_SYMBOLS)
    const unsigned char *start = __executable_start;
    add_to_hash(start, etext - start);
#elif defined(COPIES_FROM_TABLE)
    const struct stencil *stencil = &stencils[zero + 1];
    hash = run_copy(stencil->code, stencil->size);
#elif defined(COPIES_BY_NAME)
    hash = run_copy(dlsym(RTLD_DEFAULT, "scale"), 32);
#endif
#if defined(BY_SAVED_SEGMENT)
    add_to_hash(saved_start, saved_size);
#endif
}

/* With an argument, it fails unless its result is that number. */
int main(int argc, char **argv)
{
    check();
    printf("%u\n", hash + ((function *)stencils[zero].code)(zero, zero));
    if (argc > 1 && strcmp(argv[1], "crash") == 0)
        *(volatile int *)(size_t)zero = 1;
    return argc > 1 && hash != strtoul(argv[1], NULL, 10);
}
