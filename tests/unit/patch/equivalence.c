/* Walks real binaries and their patched images side by side, with a decoder of its own. Every path
 * must run the same instructions, and every call must pass its callee's counter once.
 * Further files may be given as arguments. */
#include "binary/functions/symtab.h"
#include "patch/counting.h"
#include "patch/refusal.h"
#include "support/program.h"

#include <Zydis/Zydis.h>

enum { MAX_HOPS = 400, PAGE_BYTES = 4096 };

struct place {
    uint64_t addr;
    const uint8_t *bytes;
    ZydisDecodedInstruction in;
};

struct pair {
    uint32_t original, patched;
    uint32_t from; /* The instruction that led here. 0 for a call, and ANYWHERE for a guess. */
};
enum { ANYWHERE = 1 };

struct images {
    struct binary *binary;
    ZydisDecoder zydis;
    uint8_t *original, *patched; /* By address. The area follows the module. */
    uint64_t area, end;
    GHashTable *counters; /* From a counted function's address to its counter + 1. */
    GHashTable *functions;
    uint8_t *is_reached, *is_compared; /* By original address, and by patched. */
    GArray *pending;
    size_t compared_in_area;
};

/* The counters that a stretch of jumps passes. */
struct passage {
    uint32_t counters[MAX_HOPS];
    bool is_optional[MAX_HOPS];
    size_t count;
};

static uint64_t next_of(const struct place *place)
{
    return place->addr + place->in.length;
}

static uint64_t target_of(const struct place *place)
{
    return place->in.raw.imm[0].is_relative ? next_of(place) + place->in.raw.imm[0].value.s : 0;
}

static bool decode(const struct images *images, const uint8_t *image, uint64_t addr,
                   struct place *place)
{
    place->addr = addr;
    place->bytes = image + MIN(addr, images->end);
    return addr < images->end &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&images->zydis, NULL, place->bytes,
                                                      images->end - addr, &place->in));
}

/* Where an instruction that does no work leads, or 0. */
static uint64_t past_idle(const struct place *place)
{
    if (place->in.mnemonic == ZYDIS_MNEMONIC_NOP || place->in.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        return next_of(place);
    return place->in.mnemonic == ZYDIS_MNEMONIC_JMP ? target_of(place) : 0;
}

static bool may_be_loop(const struct images *images, uint64_t from, uint64_t function)
{
    const struct symbol *symbol = symtab_at(symtab_of(images->binary), from);
    return from == ANYWHERE ||
           (symbol && (symbol->addr == function ||
                       !g_hash_table_contains(images->functions, GSIZE_TO_POINTER(symbol->addr))));
}

static bool settle_original(struct images *images, struct pair pair, struct place *place,
                            struct passage *passage)
{
    uint64_t addr = pair.original, from = pair.from;
    for (int i = 0; i < MAX_HOPS && binary_code_size_at(images->binary, addr) &&
                    decode(images, images->original, addr, place);
         i++) {
        images->is_reached[addr] = true;
        size_t counter =
            GPOINTER_TO_SIZE(g_hash_table_lookup(images->counters, GSIZE_TO_POINTER(addr)));
        passage->counters[passage->count] = counter - 1;
        passage->is_optional[passage->count] = counter && may_be_loop(images, from, addr);
        passage->count += counter != 0;
        from = from == ANYWHERE ? from : addr;
        if (!(addr = past_idle(place)))
            return true;
    }
    return false;
}

static bool settle_patched(const struct images *images, uint64_t addr, struct place *place,
                           struct passage *passage)
{
    static const char count[] = "\x65\x48\xff\x04\x25", drop[] = "\x48\x8d\x64\x24\x08";
    for (int i = 0; i < 2 * MAX_HOPS && decode(images, images->patched, addr, place); i++) {
        uint64_t callee = place->in.mnemonic == ZYDIS_MNEMONIC_CALL ? target_of(place) : 0;
        if (addr >= images->area && memcmp(place->bytes, count, strlen(count)) == 0) {
            g_assert_cmpuint(passage->count, <, MAX_HOPS);
            passage->counters[passage->count++] = place->in.raw.disp.value / sizeof(uint64_t);
            addr = next_of(place);
        } else if (callee >= images->area && callee < images->end &&
                   memcmp(images->patched + callee, drop, strlen(drop)) == 0) {
            addr = callee + strlen(drop);
        } else if (!(addr = past_idle(place))) {
            return true;
        }
    }
    return false;
}

static bool counts_agree(const struct passage *wanted, const struct passage *made)
{
    size_t done = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        if (done < made->count && made->counters[done] == wanted->counters[i])
            done++;
        else if (!wanted->is_optional[i])
            return false;
    }
    return done == made->count;
}

static bool operands_agree(const struct place *a, const struct place *b)
{
    if (a->in.raw.imm[0].is_relative)
        return b->in.raw.imm[0].is_relative;
    bool is_relative = a->in.attributes & ZYDIS_ATTRIB_IS_RELATIVE;
    for (size_t i = 0; i < a->in.length; i++) {
        bool is_distance = is_relative && i - a->in.raw.disp.offset < 4;
        bool is_opcode = a->in.mnemonic != b->in.mnemonic && i == a->in.raw.modrm.offset;
        if (!is_distance && (a->bytes[i] ^ b->bytes[i]) & (is_opcode ? 0xc7 : 0xff))
            return false;
    }
    return !is_relative || next_of(a) + a->in.raw.disp.value == next_of(b) + b->in.raw.disp.value;
}

static void go(struct images *images, uint64_t original, uint64_t patched, uint64_t from)
{
    g_array_append_vals(images->pending, &(struct pair){ original, patched, from }, 1);
}

/* A call in a trace pushes the original return address, and jumps. */
static bool compare_calls(struct images *images, const struct place *a, struct place *b)
{
    uint64_t return_addr = next_of(b);
    bool is_moved = b->addr >= images->area && b->in.mnemonic == ZYDIS_MNEMONIC_PUSH;
    if (is_moved) {
        memcpy(&return_addr, images->patched + next_of(b) + b->in.raw.disp.value,
               sizeof return_addr);
        g_assert_true(decode(images, images->patched, next_of(b), b));
    }
    if (target_of(a))
        go(images, target_of(a), target_of(b), 0);
    /* After a call that never returns, there is padding or the next function. */
    const struct symtab *symtab = symtab_of(images->binary);
    if (symtab_at(symtab, a->addr) && symtab_at(symtab, a->addr) == symtab_at(symtab, next_of(a)))
        go(images, next_of(a), return_addr, a->addr);
    return b->in.mnemonic == (is_moved ? ZYDIS_MNEMONIC_JMP : ZYDIS_MNEMONIC_CALL) &&
           return_addr == next_of(a) && operands_agree(a, b);
}

static bool goes_on(const struct place *place)
{
    ZydisMnemonic mnemonic = place->in.mnemonic;
    return place->in.meta.category != ZYDIS_CATEGORY_RET && mnemonic != ZYDIS_MNEMONIC_JMP &&
           mnemonic != ZYDIS_MNEMONIC_HLT && mnemonic != ZYDIS_MNEMONIC_INT3 &&
           mnemonic != ZYDIS_MNEMONIC_UD2 && mnemonic != ZYDIS_MNEMONIC_UD1;
}

static const char *compare(struct images *images, struct pair pair)
{
    struct place a, b;
    struct passage wanted, made;
    wanted.count = made.count = 0;
    if (!settle_original(images, pair, &a, &wanted))
        return NULL;
    if (!settle_patched(images, pair.patched, &b, &made))
        return "leads to no instruction";
    if (!counts_agree(&wanted, &made))
        return "is miscounted";
    bool is_new = !images->is_compared[b.addr];
    images->is_compared[b.addr] = true;
    images->compared_in_area += is_new && b.addr >= images->area;
    size_t pending_count = images->pending->len;
    bool agrees = a.in.mnemonic == ZYDIS_MNEMONIC_CALL
                      ? compare_calls(images, &a, &b)
                      : a.in.mnemonic == b.in.mnemonic && operands_agree(&a, &b);
    if (a.in.mnemonic != ZYDIS_MNEMONIC_CALL && goes_on(&a)) {
        if (target_of(&a))
            go(images, target_of(&a), target_of(&b), a.addr);
        go(images, next_of(&a), next_of(&b), a.addr);
    }
    if (!is_new || !agrees)
        g_array_set_size(images->pending, pending_count);
    return agrees ? NULL : "leads to another instruction";
}

static void compare_from(struct images *images, uint64_t addr)
{
    go(images, addr, addr, ANYWHERE);
    while (images->pending->len) {
        struct pair pair = g_array_index(images->pending, struct pair, images->pending->len - 1);
        g_array_set_size(images->pending, images->pending->len - 1);
        const char *fault = compare(images, pair);
        if (fault) {
            g_test_message("%s: the way from %x to %x %s", binary_path(images->binary), pair.from,
                           pair.original, fault);
            g_test_fail();
        }
    }
}

/* What no branch leads to is the label of a jump table, or a landing pad. */
static void compare_all(struct images *images)
{
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(images->binary), &count);
    for (size_t i = 0; i < count; i++)
        if (!symbols[i].may_be_data)
            compare_from(images, symbols[i].addr);
    for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        struct place place;
        for (uint64_t addr = symbol->addr;
             !symbol->may_be_data && addr < symbol->addr + symbol->size_bytes &&
             decode(images, images->original, addr, &place);
             addr = next_of(&place))
            if (!images->is_reached[addr] && place.in.mnemonic != ZYDIS_MNEMONIC_NOP &&
                place.in.mnemonic != ZYDIS_MNEMONIC_INT3)
                compare_from(images, addr);
    }
}

static void load(struct images *images, const struct plan *plan)
{
    size_t count = 0;
    const struct binary_segment *segments = binary_segments(images->binary, &count);
    images->area =
        ((segments[count - 1].addr + segments[count - 1].size_bytes) | (PAGE_BYTES - 1)) + 1;
    images->end = images->area + plan_code_size(plan);
    images->original = g_malloc0(images->end + PAGE_BYTES);
    for (size_t i = 0, size_bytes = 0; i < count; i++) {
        const uint8_t *bytes = binary_bytes_at(images->binary, segments[i].addr, &size_bytes);
        if (bytes)
            memcpy(images->original + segments[i].addr, bytes, size_bytes);
    }
    images->patched = g_memdup2(images->original, images->end + PAGE_BYTES);
    g_autoptr(GArray) edits = plan_link(plan, &(struct plan_site){ .area = images->area },
                                        images->patched + images->area);
    for (size_t i = 0, done = 0; i < edits->len; i++) {
        const struct patch_edit *edit = &g_array_index(edits, struct patch_edit, i);
        g_assert_cmphex(edit->addr, >=, done);
        g_assert_cmpmem(images->original + edit->addr, edit->size_bytes, edit->before,
                        edit->size_bytes);
        memcpy(images->patched + edit->addr, edit->after, edit->size_bytes);
        done = edit->addr + edit->size_bytes;
    }
}

static void check_plan(struct binary *binary, const struct plan *plan)
{
    g_autoptr(GHashTable) counters = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) wholes = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct pair));
    size_t count = 0;
    const struct counted_function *functions = counting_functions(plan, &count);
    for (size_t i = 0; i < count; i++) {
        void *addr = GSIZE_TO_POINTER(functions[i].addr);
        if (!functions[i].refusal)
            g_hash_table_insert(counters, addr, GSIZE_TO_POINTER(i + 1));
        if (functions[i].refusal != REFUSAL_LIKELY_PART)
            g_hash_table_add(wholes, addr);
    }
    struct images images = { binary, .counters = counters, .functions = wholes,
                             .pending = pending };
    ZydisDecoderInit(&images.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    load(&images, plan);
    images.is_reached = g_malloc0(images.end);
    images.is_compared = g_malloc0(images.end);
    compare_all(&images);
    g_assert_cmpuint(images.compared_in_area, >=, g_hash_table_size(counters) / 4);
    g_free(images.original);
    g_free(images.patched);
    g_free(images.is_reached);
    g_free(images.is_compared);
}

static void test_file(const void *path)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_test_skip("this file is not installed");
        return;
    }
    g_autoptr(GError) err = NULL;
    g_autoptr(Binary) binary = binary_open(path, &err);
    g_autoptr(Plan) plan =
        binary ? counting_plan(binary, &(struct counting_options){ 0 }, &err) : NULL;
    g_assert_no_error(err);
    g_assert_nonnull(plan);
    if (plan)
        check_plan(binary, plan);
}

/* Debian's SQLite and Lua as each linker lays them out, and our own code as each compiler does. */
static const char *const builds[] = {
    "gcc -O2 $P/sqlite-driver.c -l:libsqlite3.a -lm -fuse-ld=gold -no-pie -s",
    "gcc -O2 $P/lua-driver.c -I/usr/include/lua5.4 -l:liblua5.4.a -lm -Wl,-z,pack-relative-relocs",
    "g++ -Os $P/shapes.cpp -static-libstdc++ -fuse-ld=gold -Wl,--icf=all",
    "g++ -O3 $P/shapes.cpp -static -flto -fcf-protection -s",
    "clang++ -Oz $P/shapes.cpp -static-libstdc++ -fno-plt",
};

static void test_build(const void *command)
{
    if (g_str_has_prefix(command, "clang") && skipped_without("clang++"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "P=$TESTS/programs && %s", (const char *)command);
    g_autofree char *path = scratch_path(scratch, "a.out");
    test_file(path);
}

static void add_file(const char *path)
{
    g_autofree char *name = g_strconcat("/equivalence", path, NULL);
    g_test_add_data_func(name, path, test_file);
}

static void add_tests(char **paths)
{
    static const char *const files[] = {
        "/usr/lib/x86_64-linux-gnu/libc.so.6",      "/usr/lib/x86_64-linux-gnu/libcrypto.so.3",
        "/usr/lib/x86_64-linux-gnu/libffi.so.8",    "/usr/lib/x86_64-linux-gnu/libgmp.so.10",
        "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", "/usr/bin/python3",
    };
    for (size_t i = 0; !*paths && i < G_N_ELEMENTS(files); i++)
        add_file(files[i]);
    for (size_t i = 0; !*paths && i < G_N_ELEMENTS(builds); i++) {
        g_autofree char *name = g_strdup_printf("/equivalence/build-%zu", i);
        g_test_add_data_func(name, builds[i], test_build);
    }
    for (; *paths; paths++)
        add_file(*paths);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    add_tests(argv + 1);
    return g_test_run();
}
