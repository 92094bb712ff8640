#include "binary/dwarf/line_lookup.h"
#include "built.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static struct binary *open_bytes(const void *bytes, size_t size_bytes, GError **err)
{
    int fd = memfd_create("copy", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, bytes, size_bytes), ==, size_bytes);
    struct binary *binary = binary_open_fd(fd, "copy", err);
    close(fd);
    return binary;
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        { "true", "*No such file*" },
        { "mkdir bad", "*not a regular file" },
        { "mkfifo bad", "*not a regular file" },
        { "touch bad", "*ELF file*" },
        { "echo '#!/bin/sh' >bad", "*not an ELF file" },
        { "head -c 5000 /bin/sh >bad", "*cut short" },
        { "echo 'int x;' | gcc -c -xc - -o bad", "*nothing to load" },
        { "echo 'int x;' | clang --target=i386-linux -c -xc - -o bad", "*32-bit*" },
        { "cp /bin/sh bad && printf '\\363' | dd of=bad bs=1 seek=18 conv=notrunc", "*processor" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        scratch_run(scratch, "%s", cases[i][0]);
        g_autofree char *path = scratch_path(scratch, "bad");
        g_autoptr(GError) err = NULL;
        g_assert_null(binary_open(path, &err));
        if (!g_pattern_match_simple(cases[i][1], err->message))
            g_error("after %s: %s", cases[i][0], err->message);
    }
}

static void test_exports_agree_with_the_loader(void)
{
    /* The last two have older versions too. */
    const char *names[] = { "qsort", "getpid", "realpath", "pthread_cond_wait" };
    void *library = dlopen("libc.so.6", RTLD_NOW);
    Dl_info info;
    g_assert_true(dladdr(dlsym(library, names[0]), &info));
    g_autoptr(Binary) libc = binary_open(info.dli_fname, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmphex(binary_export(libc, names[i]), ==,
                        (char *)dlsym(library, names[i]) - (char *)info.dli_fbase);
    g_assert_cmphex(binary_export(libc, "__tls_get_addr"), ==, 0); /* Imported. */
    g_assert_cmphex(binary_export(libc, "no such name"), ==, 0);
    g_assert_cmpstr(symtab_at(symtab_of(libc), binary_export(libc, "__libc_free"))->name, ==,
                    "free");
    dlclose(library);
}

static void test_reopened_share_functions(void)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct binary *original = binary_open_fd(fd, "self", NULL);
    struct binary *reader = binary_reopen(original, fd);
    g_autoptr(Binary) last = binary_reopen(original, fd);
    close(fd);
    const struct symtab *functions = symtab_of(reader);
    binary_free(reader);
    g_assert_true(symtab_of(original) == functions);
    binary_free(original);
    /* The names lie in the mapping of the binary that has read them. */
    g_assert_true(symtab_of(last) == functions);
    g_assert_nonnull(symbol_named(last, "main"));
}

static void test_without_section_headers(const void *commands)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Binary) whole = build(scratch, commands);
    scratch_run(scratch,
                "cp program bare && for at in 40 60; do dd if=/dev/zero of=bare bs=1 conv=notrunc "
                "seek=$at count=4; done");
    g_autoptr(Binary) bare = open_built(scratch, "bare");
    const struct symbol *twin = symbol_named(whole, "twin");
    g_assert_cmphex(binary_export(bare, "second"), ==, symbol_named(whole, "second")->addr);
    g_assert_nonnull(symbol_named(bare, "second"));
    g_assert_null(symbol_named(bare, "twin"));
    g_assert_cmpuint(symtab_at(symtab_of(bare), twin->addr)->size_bytes, ==, twin->size_bytes);
    g_assert_cmpstr(binary_build_id(bare), ==, binary_build_id(whole));
}

static void test_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image) {
        g_test_skip("this kernel maps no vdso");
        return;
    }
    g_autoptr(Binary) vdso =
        open_bytes(image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr), NULL);
    g_assert_true(symbol_named(vdso, "clock_gettime") ||
                  symbol_named(vdso, "__kernel_clock_gettime"));
}

static void test_debug_link(const void *commands)
{
    g_autoptr(Scratch) scratch = scratch_new();
    binary_free(build(scratch, commands));
    scratch_run(scratch, "mkdir .debug && objcopy --only-keep-debug program .debug/p.debug && "
                         "objcopy -S --add-gnu-debuglink=.debug/p.debug program stripped");
    g_autoptr(Binary) linked = open_built(scratch, "stripped");
    g_assert_false(symtab_is_stripped(symtab_of(linked)));
    g_assert_cmpuint(source_definition(linked, symbol_named(linked, "twin")->addr).line, ==, 20);

    scratch_run(scratch, "rm .debug/p.debug && echo 'int main() {}' | gcc -g -xc - -o p.debug");
    g_autoptr(Binary) stale = open_built(scratch, "stripped");
    g_assert_null(binary_debug_file(stale));
    g_assert_true(symtab_is_stripped(symtab_of(stale)));
}

static void read_everything(struct binary *binary)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(binary), &count);
    for (size_t i = 0; i < count; i++) {
        g_assert_cmpuint(symbols[i].size_bytes, >, 0);
        g_assert_cmpuint(symbols[i].size_bytes, <=, binary_code_size_at(binary, symbols[i].addr));
        g_assert_true(i == 0 || symbols[i - 1].addr + symbols[i - 1].size_bytes <= symbols[i].addr);
        g_assert_true(!symbols[i].owner || !symbols[i].owner->owner);
        source_definition(binary, symbols[i].addr);
        source_frames_at(binary, symbols[i].addr + symbols[i].size_bytes / 2, frames);
        g_assert_cmpuint(frames->len, >=, 1);
    }
    binary_export(binary, "second");
}

static void test_damage(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Binary) whole =
        build(scratch, BUILD_SHAPES("gcc -O2 -g -rdynamic -Wl,-z,noseparate-code,-z,norelro"));
    size_t size_bytes = 0;
    const char *image = elf_rawfile(binary_elf(whole), &size_bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int opened = 0;
    for (int round = 0; round < (g_test_slow() ? 50000 : 1500); round++) {
        g_autofree char *copy = g_memdup2(image, size_bytes);
        for (int i = 0; i <= round % 40; i++)
            copy[g_rand_int(random) % size_bytes] = (char)g_rand_int(random);
        g_autoptr(GError) err = NULL;
        g_autoptr(Binary) binary =
            open_bytes(copy, round % 8 ? size_bytes : g_rand_int(random) % size_bytes, &err);
        g_assert_true(!binary != !err);
        if (binary)
            read_everything(binary);
        opened += binary != NULL;
    }
    g_assert_cmpint(opened, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/files/refusals", test_refusals);
    g_test_add_func("/files/exports", test_exports_agree_with_the_loader);
    g_test_add_data_func("/files/no-sections/gnu-hash", BUILD_SHAPES("gcc -O2 -rdynamic"),
                         test_without_section_headers);
    g_test_add_data_func("/files/no-sections/old-hash",
                         BUILD_SHAPES("gcc -O2 -rdynamic -Wl,--hash-style=sysv"),
                         test_without_section_headers);
    g_test_add_func("/files/reopen", test_reopened_share_functions);
    g_test_add_func("/files/vdso", test_vdso);
    g_test_add_data_func("/files/debug-link/id", BUILD_SHAPES("gcc -O2 -g -Wl,--build-id"),
                         test_debug_link);
    g_test_add_data_func("/files/debug-link/crc", BUILD_SHAPES("gcc -O2 -g -Wl,--build-id=none"),
                         test_debug_link);
    g_test_add_func("/files/damage", test_damage);
    return g_test_run();
}
