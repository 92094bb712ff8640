/* tare statics on Debian's libraries, against binutils, and on damaged files. */
#include "support/program.h"

#define JSON "\"$TARE\" statics --all --format json "

static void test_agrees_with_nm(const void *library)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "ln -s \"$(gcc -print-file-name=%s)\" lib.a", (const char *)library);
    /* Each object's member, symbol and size, and whether its section stays writable. */
    scratch_run(
        scratch,
        "nm -A -t d -f sysv --defined-only lib.a | tr -d ' ' | awk -F'|' '$4 ~ /OBJECT|TLS/ "
        "{ print $1, $5 + 0, $7 ~ /^.(rodata|data.rel.ro)/ ? \"fixed\" : \"mutable\" }' | "
        "sort >theirs && test $(wc -l <theirs) -gt 40");
    scratch_run(
        scratch,
        JSON "lib.a | jq -r '.statics[] | select(.size) | \"\\(.origin | sub(\"[(]\"; \":\") | "
             "sub(\"[)]\"; \":\"))\\(.symbol) \\(.size) \\(if .class == \"constant\" or .class == "
             "\"reference\" then \"fixed\" else \"mutable\" end)\"' | sort >ours");
    assert_prints(scratch, "diff theirs ours", "");
}

/* Each store that objdump shows straight to a variable is found, whether or not SQLite is linked.
 */
static void test_finds_what_objdump_shows(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(
        scratch,
        "ln -s \"$(gcc -print-file-name=libsqlite3.a)\" lib.a && gcc -shared -Wl,-Bsymbolic "
        "-Wl,--whole-archive lib.a -Wl,--no-whole-archive -nostartfiles -o lib.so");
    scratch_run(scratch,
                "objdump -d --no-show-raw-insn lib.so | awk '/>:$/ { split($2, f, /[<>.]/) } "
                "$2 ~ /^(mov|add|sub|or|and|xor)/ && $3 ~ /,.*[(]%%rip[)]$/ "
                "{ split($NF, v, /[<>+]/); print v[2], f[2] }' | sort -u >theirs && "
                "test $(wc -l <theirs) -gt 20");
    const char *const files[] = { "lib.so", "lib.a" };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        scratch_run(
            scratch,
            JSON
            "%s | jq -r '.statics[] | \"\\(.symbol) \\(.sites[] | select(.kind == \"write\") | "
            ".function)\"' | sort -u >ours",
            files[i]);
        assert_prints(scratch, "comm -23 theirs ours", "");
    }
}

static void test_damage(const void *command)
{
    enum { ROUNDS = 60, CHANGES = 12 };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "gcc -g -O1 -fpic -c \"$TESTS/programs/statics/planted.c\" && %s",
                (const char *)command);
    g_autofree char *whole = scratch_path(scratch, "whole"),
                    *path = scratch_path(scratch, "damaged");
    g_autofree char *bytes = NULL;
    size_t size_bytes = 0;
    g_assert_true(g_file_get_contents(whole, &bytes, &size_bytes, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS * (g_test_thorough() ? 10 : 1); round++) {
        g_autofree char *copy = g_memdup2(bytes, size_bytes);
        for (int i = 0; i < CHANGES; i++)
            copy[g_rand_int_range(random, 0, (int)size_bytes)] = (char)g_rand_int(random);
        g_assert_true(g_file_set_contents_full(path, copy, (gssize)size_bytes, 0, 0600, NULL));
        g_autoptr(Outcome) got = scratch_try(scratch, JSON "damaged");
        if (got->status == 0 ? *got->err
                             : got->status != 2 || !g_str_has_prefix(got->err, "tare: "))
            g_error("round %d gave status %d and: %s", round, got->status, got->err);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/statics/nm/sqlite", "libsqlite3.a", test_agrees_with_nm);
    g_test_add_data_func("/statics/nm/lua", "liblua5.4.a", test_agrees_with_nm);
    g_test_add_func("/statics/objdump", test_finds_what_objdump_shows);
    g_test_add_data_func("/statics/damage/archive", "ar rc whole planted.o", test_damage);
    g_test_add_data_func("/statics/damage/library", "gcc -shared planted.o -o whole", test_damage);
    return g_test_run();
}
