#include "binary/dwarf/line_lookup.h"
#include "built.h"

#include <stdlib.h>

enum { MAX_ADDRESSES = 4000 };

static GArray *frames_new(void)
{
    return g_array_new(false, false, sizeof(struct source_frame));
}

static GArray *spread_addresses(struct binary *binary)
{
    GArray *addrs = g_array_new(false, false, sizeof(uint64_t));
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(binary), &count);
    uint64_t stride = (symbols[count - 1].addr - symbols[0].addr) / MAX_ADDRESSES + 1;
    for (uint64_t addr = symbols[0].addr; addr < symbols[count - 1].addr; addr += stride)
        if (symtab_at(symtab_of(binary), addr))
            g_array_append_val(addrs, addr);
    return addrs;
}

/* Its lines are "file:line:column", innermost first. */
static void assert_same_places(const GArray *frames, const char *answer, uint64_t addr)
{
    g_auto(GStrv) places = g_strsplit(answer, "\n", -1);
    g_assert_cmpuint(frames->len, ==, g_strv_length(places));
    for (guint i = 0; i < frames->len; i++) {
        struct source_position position =
            g_array_index(frames, struct source_frame, frames->len - 1 - i).position;
        g_auto(GStrv) fields = g_strsplit(places[i], ":", -1);
        g_autofree char *file = g_canonicalize_filename(fields[0], "/");
        if (position.line != strtoul(fields[1], NULL, 10) ||
            (position.line && !g_str_has_suffix(file, position.file)))
            g_error("at %#lx: %s:%u, not %s", addr, position.file, position.line, places[i]);
    }
}

static void test_agrees_with_llvm(const void *commands)
{
    g_auto(GStrv) words = g_strsplit(commands, " ", 2);
    if (skipped_without("llvm-symbolizer") || skipped_without(words[0]))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Binary) binary = build(scratch, commands);
    g_autoptr(GArray) addrs = spread_addresses(binary);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < addrs->len; i++)
        g_string_append_printf(list, " %#lx", g_array_index(addrs, uint64_t, i));
    g_autoptr(Outcome) llvm =
        scratch_try(scratch, "llvm-symbolizer -f=none -e program %s", list->str);
    g_auto(GStrv) answers = g_strsplit(llvm->out, "\n\n", -1);
    g_assert_cmpuint(g_strv_length(answers), ==, addrs->len + 1);

    g_autoptr(GArray) frames = frames_new();
    guint deepest = 0;
    for (guint i = 0; i < addrs->len; i++) {
        uint64_t addr = g_array_index(addrs, uint64_t, i);
        source_frames_at(binary, addr, frames);
        assert_same_places(frames, answers[i], addr);
        deepest = MAX(deepest, frames->len);
    }
    g_assert_cmpuint(deepest, >, 1);
    g_assert_null(source_problem(binary));
}

/* Leaves in frames the first stack within the function whose innermost name matches. */
static bool find_inlined(struct binary *binary, const char *function, const char *pattern,
                         GArray *frames)
{
    const struct symbol *symbol = symbol_named(binary, function);
    for (uint64_t i = 0; i < symbol->size_bytes; i++) {
        source_frames_at(binary, symbol->addr + i, frames);
        const char *name = g_array_index(frames, struct source_frame, frames->len - 1).inlined_name;
        if (name && g_pattern_match_simple(pattern, name))
            return true;
    }
    return false;
}

static void test_names_and_definitions(const void *commands)
{
    if (strstr(commands, "dwz") && skipped_without("dwz"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Binary) binary = build(scratch, commands);
    g_autofree char *path = scratch_path(scratch, "shapes.c");
    const char *twin = symbol_named(binary, "twin") ? "twin" : "twin.lto_priv.0";
    struct source_position definition = source_definition(binary, symbol_named(binary, twin)->addr);
    g_assert_cmpstr(definition.file, ==, path);
    g_assert_cmpuint(definition.line, ==, 20);

    g_autoptr(GArray) frames = frames_new();
    g_assert_true(find_inlined(binary, twin, "innermost", frames));
    const struct source_frame *frame = (const struct source_frame *)frames->data;
    g_assert_cmpuint(frames->len, ==, 3);
    g_assert_null(frame[0].inlined_name);
    g_assert_cmpuint(frame[0].position.line, ==, 26);
    g_assert_cmpstr(frame[0].position.file, ==, path);
    g_assert_cmpstr(frame[1].inlined_name, ==, "middle");
    g_assert_cmpuint(frame[1].definition.line, ==, 15);
    g_assert_cmpuint(frame[1].position.line, ==, 17);
    g_assert_cmpstr(frame[2].definition.file, ==, path);
}

static void test_names_without_linkage(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Binary) binary = build(scratch, "g++ -O2 -g inlines.cc -o program");
    g_autoptr(GArray) frames = frames_new();
    g_assert_true(find_inlined(binary, "main", "space::(anonymous namespace)::Box::open", frames));
    g_assert_true(find_inlined(binary, "main", "_ZNSt6vector*", frames));
}

/* Overwrites the first compressed bytes of .debug_line, which follow a header of 24 bytes. */
#define DAMAGE_LINES                                                                               \
    "at=$(objdump -h program | awk '$2 == \".debug_line\" { print $6 }') && "                      \
    "printf damaged | dd of=program bs=1 seek=$((0x$at + 24)) conv=notrunc status=none"

static void test_problems(void)
{
    static const char *const cases[][2] = {
        { "objcopy --compress-debug-sections=zlib program && " DAMAGE_LINES, "*damaged*" },
        { "objcopy --compress-debug-sections=zstd program && " DAMAGE_LINES, "*damaged*" },
        { "rm *.dwo", "*.dwo*" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autofree char *commands =
            g_strconcat(BUILD_SHAPES("gcc -O2 -g -gsplit-dwarf") " && ", cases[i][0], NULL);
        g_autoptr(Binary) binary = build(scratch, commands);
        g_autoptr(GArray) frames = frames_new();
        g_assert_false(find_inlined(binary, "twin", "innermost", frames));
        g_assert_true(g_pattern_match_simple(cases[i][1], source_problem(binary)));
    }
}

int main(int argc, char **argv)
{
    static const char *const compared[][2] = {
        { "/source/llvm/gcc-5", "g++ -O2 -gdwarf-5 inlines.cc -o program" },
        { "/source/llvm/gcc-4", "g++ -O2 -gdwarf-4 -gz ./inlines.cc -o program" },
        { "/source/llvm/gcc-lto", "g++ -O2 -g -flto inlines.cc -o program" },
        { "/source/llvm/clang", "clang++ -O2 -g inlines.cc -o program" },
        { "/source/llvm/fortran", "gfortran -O3 -g inlines.f90 -o program" },
        { "/source/llvm/rust", "rustc -O -g inlines.rs -o program" },
    };
    static const char *const named[][2] = {
        { "/source/names/gcc", BUILD_SHAPES("gcc -O2 -g") },
        { "/source/names/clang-4", BUILD_SHAPES("clang -O2 -gdwarf-4") },
        { "/source/names/clang-5", BUILD_SHAPES("clang -O2 -gdwarf-5") },
        { "/source/names/zlib", BUILD_SHAPES("gcc -O2 -g -gz=zlib") },
        { "/source/names/zlib-split", BUILD_SHAPES("gcc -O2 -g -gz=zlib -gsplit-dwarf") },
        { "/source/names/zlib-gnu",
          BUILD_SHAPES("gcc -O2 -g") " && objcopy --compress-debug-sections=zlib-gnu program" },
        { "/source/names/zstd",
          BUILD_SHAPES("gcc -O2 -g") " && objcopy --compress-debug-sections=zstd program" },
        { "/source/names/dwz-zlib",
          BUILD_SHAPES("gcc -O2 -g") " && cp program other && dwz -m common program other"
                                     " && objcopy --compress-debug-sections program && objcopy "
                                     "--compress-debug-sections common" },
        { "/source/names/lto", BUILD_SHAPES("gcc -O2 -g -flto -fno-ipa-icf") },
        { "/source/names/gcc-split-4", BUILD_SHAPES("gcc -O2 -gdwarf-4 -gsplit-dwarf") },
        { "/source/names/gcc-split-5", BUILD_SHAPES("gcc -O2 -gdwarf-5 -gsplit-dwarf") },
        { "/source/names/clang-split", BUILD_SHAPES("clang -O2 -g -gsplit-dwarf") },
        { "/source/names/dwz",
          BUILD_SHAPES("gcc -O2 -g") " && cp program other && dwz -m common program other" },
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++)
        g_test_add_data_func(compared[i][0], compared[i][1], test_agrees_with_llvm);
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        g_test_add_data_func(named[i][0], named[i][1], test_names_and_definitions);
    g_test_add_func("/source/names/without-linkage", test_names_without_linkage);
    g_test_add_func("/source/problems", test_problems);
    return g_test_run();
}
