/* Hooks each kind of prologue in a guarded library, whichever of them this machine's libc has. */
#include "patch/hook.h"
#include "record/instrument/code_protection.h"
#include "support/scratch.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef long (*function)(long);

static struct binary *binary;
static void *library;
static uint64_t bias;
static function original;

static long times_ten(long number)
{
    return 10 * original(number);
}

static uint8_t *map_area(size_t size_bytes)
{
    for (uint64_t addr = bias - size_bytes; bias - addr < plan_reach() / 2; addr -= size_bytes) {
        void *area = mmap((void *)addr, size_bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (area == (void *)addr)
            return area;
        munmap(area, size_bytes);
    }
    g_error("there is no room near the library");
}

static void apply(const struct plan *plan, uint32_t original_offset)
{
    size_t page_bytes = (size_t)getpagesize();
    uint8_t *area = map_area(page_bytes);
    struct plan_site site = { bias, (uint64_t)area,
                              .handlers = &(uint64_t){ (uint64_t)times_ten } };
    g_autoptr(GArray) edits = plan_link(plan, &site, area);
    __builtin___clear_cache((char *)area, (char *)area + page_bytes);
    original = (function)(area + original_offset);

    g_assert_cmpuint(edits->len, ==, 1);
    const struct patch_edit *edit = &g_array_index(edits, struct patch_edit, 0);
    char *code = (char *)(bias + edit->addr);
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC | (int)code_protection_flags(binary);
    g_assert_cmpint(mprotect((void *)((uint64_t)code & -page_bytes), page_bytes, protection), ==,
                    0);
    memcpy(code, edit->after, edit->size_bytes);
    __builtin___clear_cache(code, code + edit->size_bytes);
}

static void test_hooked(const void *name)
{
    function hooked = (function)dlsym(library, name);
    g_assert_cmpint(hooked(4), ==, 5);
    g_autoptr(Plan) plan = hook_plan(binary, &(uint64_t){ binary_export(binary, name) }, NULL, 1);
    uint32_t offset = 0;
    g_assert_true(hook_original(plan, 0, &offset));
    apply(plan, offset);
    g_assert_cmpint(hooked(4), ==, 50);
}

static void test_refused(const void *name)
{
    uint64_t addr = binary_export(binary, name);
    g_assert_cmpuint(addr, !=, 0);
    g_autoptr(Plan) plan = hook_plan(binary, &addr, NULL, 1);
    g_assert_false(hook_original(plan, 0, &(uint32_t){ 0 }));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "gcc -shared -nostdlib -Wl,-z,force-bti -o prologues.so "
                         "\"$TESTS/aarch64/programs/prologues.S\"");
    g_autofree char *path = scratch_path(scratch, "prologues.so");
    g_autoptr(Binary) opened = binary = binary_open(path, NULL);
    library = dlopen(path, RTLD_NOW);
    g_assert_true(opened && library);
    struct link_map *map = NULL;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    bias = map->l_addr;

    g_test_add_data_func("/hooks/landing", "landing", test_hooked);
    g_test_add_data_func("/hooks/a-key", "a_key", test_hooked);
    g_test_add_data_func("/hooks/b-key", "b_key", test_hooked);
    g_test_add_data_func("/hooks/page", "page", test_hooked);
    g_test_add_data_func("/hooks/tail-call", "tail_call", test_hooked);
    g_test_add_data_func("/hooks/loop-at-start", "loop_at_start", test_refused);
    g_test_add_data_func("/hooks/literal", "literal", test_refused);
    return g_test_run();
}
