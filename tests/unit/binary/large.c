/* The shortcuts that are taken for a large file give the same answers as reading all of it. */
#include "binary/elf/eh_frame.h"
#include "binary/functions/saved_symtab.h"
#include "binary/functions/symtab.h"
#include "support/program.h"

#include <dlfcn.h>
#include <stdlib.h>

static void assert_same(const struct symbol *saved, const struct symbol *read)
{
    g_assert_cmphex(saved->addr, ==, read->addr);
    g_assert_cmpuint(saved->size_bytes, ==, read->size_bytes);
    g_assert_cmpstr(saved->name, ==, read->name);
    g_assert_true(saved->is_plt == read->is_plt && saved->may_be_data == read->may_be_data);
    g_assert_cmphex(saved->owner ? saved->owner->addr : 0, ==, read->owner ? read->owner->addr : 0);
    g_assert_true(read->strong_names ? g_strv_equal(saved->strong_names, read->strong_names)
                                     : !saved->strong_names);
}

static void assert_saved_whole(const struct scratch *scratch, struct binary *binary)
{
    size_t count = 0, saved_count = 0;
    const struct symbol *read = symtab_all(symtab_of(binary), &count);
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof *read);
    g_array_append_vals(symbols, read, count);
    struct symbol *copies = (struct symbol *)symbols->data;
    for (size_t i = 0; i < count; i++)
        copies[i].owner = read[i].owner ? copies + (read[i].owner - read) : NULL;
    g_autofree char *path = scratch_path(scratch, "saved");
    saved_symtab_store(path, binary, symbols, true);

    bool is_stripped = false;
    struct saved_symtab *saved = saved_symtab_open(path, binary, &is_stripped);
    g_assert_true(saved && is_stripped);
    g_assert_null(saved_symtab_at(saved, read->addr - 1));
    for (size_t i = 0; i < count; i += 3)
        assert_same(saved_symtab_at(saved, read[i].addr + read[i].size_bytes - 1), &read[i]);
    const struct symbol *all = saved_symtab_all(saved, &saved_count);
    g_assert_cmpuint(saved_count, ==, count);
    for (size_t i = 0; i < count; i++)
        assert_same(&all[i], &read[i]);
    saved_symtab_free(saved);
}

static void test_libc(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    Dl_info libc;
    g_assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    g_autoptr(Binary) binary = binary_open(libc.dli_fname, NULL);
    assert_saved_whole(scratch, binary);
}

/* It has 28 MB of names, which the saved table does not copy, and gold puts the index of its unwind
 * rules last. */
static void test_many_long_names(void)
{
    if (skipped_without("ld.gold"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "%s",
                "awk 'BEGIN { for (i = 0; i < 200; i++) end = end \"_long_name\";"
                "for (i = 0; i < 14000; i++) { name = \"f\" i end;"
                "print \".type \" name \", %function\\n\" name \": .cfi_startproc; nop; ret; "
                ".cfi_endproc; .size \" name \", . - \" name } }' >many.s && "
                "gcc -shared -fuse-ld=gold many.s -o many.so");
    g_autofree char *path = scratch_path(scratch, "many.so");
    g_autoptr(Binary) binary = binary_open(path, NULL);
    assert_saved_whole(scratch, binary);

    size_t count = 0, found = 0;
    const struct symbol *symbols = symtab_all(symtab_of(binary), &count);
    Dwarf_CFI *rules = eh_frame_open_rules(binary);
    for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        Dwarf_Frame *frame = NULL;
        Dwarf_Addr start = 0;
        if (symbol->name && strstr(symbol->name, "_long_name") &&
            dwarf_cfi_addrframe(rules, symbol->addr, &frame) == 0)
            dwarf_frame_info(frame, &start, NULL, NULL);
        found += start == symbol->addr;
        free(frame);
    }
    dwarf_cfi_end(rules);
    g_assert_cmpuint(found, ==, 14000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/large/libc", test_libc);
    g_test_add_func("/large/many-long-names", test_many_long_names);
    return g_test_run();
}
