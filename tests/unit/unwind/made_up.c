/* Stacks that the tests make up, over this process's own code. */
#include "process.h"

#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK = 0x10000, WORDS = 512, GENERATED = 0x2000 };

static struct process self;
static uint64_t stack[WORDS];
static int sp_adjust_bytes;

static uint64_t slot(int index)
{
    return STACK + index * sizeof *stack;
}

static bool read_word(G_GNUC_UNUSED void *context, uint64_t addr, uint64_t *word)
{
    if (addr - STACK >= sizeof stack)
        return false;
    *word = stack[(addr - STACK) / sizeof *stack];
    return true;
}

static bool find_code(void *context, uint64_t addr, struct unwind_code *code)
{
    *code = (struct unwind_code){ .addr = addr };
    bool found = addr - GENERATED < 0x1000 || process_find_code(context, addr, code);
    code->sp_adjust_bytes = sp_adjust_bytes;
    return found;
}

static const struct unwind_target target = { &self, read_word, find_code, process_find_module };

static struct unwind_registers registers_at(uint64_t pc, uint64_t fp)
{
    return (struct unwind_registers){
        .value = { [REGISTER_PC] = pc, [REGISTER_SP] = STACK, [REGISTER_FP] = fp },
        .known = 1ULL << REGISTER_PC | 1ULL << REGISTER_SP | 1ULL << REGISTER_FP
    };
}

static void test_no_code(void)
{
    g_autoptr(GArray) frames = frames_new();
    g_array_set_size(frames, 3);
    struct unwind_registers registers = registers_at(1, 0);
    g_assert_false(unwind_stack(&target, &registers, frames));
    g_assert_cmpuint(frames->len, ==, 0);
}

static void test_frame_pointers_that_loop(void)
{
    memcpy(stack, (uint64_t[]){ slot(2), GENERATED + 0x20, slot(0), GENERATED + 0x30 }, 32);
    g_autoptr(GArray) frames = frames_new();
    struct unwind_registers registers = registers_at(GENERATED + 0x10, slot(0));
    g_assert_false(unwind_stack(&target, &registers, frames));
    g_assert_cmpuint(frames->len, ==, 3);
    g_assert_cmphex(g_array_index(frames, struct unwind_frame, 0).addr, ==, GENERATED + 0x10);
    g_assert_cmphex(g_array_index(frames, struct unwind_frame, 2).addr, ==, GENERATED + 0x2f);
}

#ifdef __x86_64__
__attribute__((noinline)) static uint64_t own_return_addr(void)
{
    return (uint64_t)__builtin_return_address(0);
}

/* A hand-made coroutine, stopped in copied code that has pushed a word of its own. */
static void test_adjusted_sp_and_zero_root(void)
{
    memset(stack, 0, sizeof stack);
    stack[1] = own_return_addr();
    sp_adjust_bytes = 8;
    g_autoptr(GArray) frames = frames_new();
    struct unwind_registers registers = registers_at((uint64_t)own_return_addr, slot(100));
    g_assert_true(unwind_stack(&target, &registers, frames));
    sp_adjust_bytes = 0;
    g_assert_cmpuint(frames->len, ==, 2);
    g_assert_cmphex(frames_return_addr(frames, 1), ==, stack[1]);
}
#endif

static uint64_t random_function(GRand *random, uint64_t *size_bytes)
{
    const struct module *module = &self.modules[g_rand_int(random) % self.module_count];
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(module->binary), &count);
    const struct symbol *symbol = &symbols[g_rand_int(random) % count];
    *size_bytes = symbol->size_bytes;
    return module->bias + symbol->addr;
}

static uint64_t random_word(GRand *random)
{
    uint64_t size_bytes = 0;
    switch (g_rand_int(random) % 4) {
    case 0:
        return slot(g_rand_int(random) % WORDS);
    case 1:
        return random_function(random, &size_bytes);
    case 2:
        return GENERATED + 1;
    default:
        return g_rand_int(random) | 1;
    }
}

static void test_garbage_is_hardly_ever_whole(void)
{
    int whole = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) frames = frames_new();
    for (int round = 0; round < 3000; round++) {
        for (int i = 0; i < WORDS; i++)
            stack[i] = round % 10 == 0 ? 0 : random_word(random);
        uint64_t size_bytes = 0;
        uint64_t pc = random_function(random, &size_bytes);
        struct unwind_registers registers =
            registers_at(pc + g_rand_int(random) % size_bytes, random_word(random));
        if (round % 2 == 0)
            registers.known &= ~(1ULL << REGISTER_FP);
        whole += unwind_stack(&target, &registers, frames) && frames->len > 1;
        g_assert_cmpuint(frames->len, <=, WORDS);
    }
    /* A few of this process's thousands of functions begin right behind a root, such as _start. */
    g_assert_cmpint(whole, <=, 5);
}

/* Whatever a damaged table says, the walk ends. */
static void test_damaged_tables(void)
{
    struct module *module = &self.modules[0];
    struct module whole = *module;
    size_t size_bytes = 0;
    const char *image = elf_rawfile(binary_elf(whole.binary), &size_bytes);
    GElf_Phdr index;
    for (int i = 0; gelf_getphdr(binary_elf(whole.binary), i, &index)->p_type != PT_GNU_EH_FRAME;)
        i++;
    size_t tables_bytes = 0;
    binary_bytes_at(whole.binary, index.p_vaddr, &tables_bytes);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) frames = frames_new();
    int fd = memfd_create("damaged", MFD_CLOEXEC);
    for (int round = 0; round < 50; round++) {
        g_assert_cmpint(pwrite(fd, image, size_bytes, 0), ==, size_bytes);
        for (int i = 0; i < 10 * round; i++)
            g_assert_cmpint(pwrite(fd, &(uint32_t){ g_rand_int(random) }, 1,
                                   index.p_offset + g_rand_int(random) % tables_bytes),
                            ==, 1);
        module->binary = binary_open_fd(fd, "damaged", NULL);
        module->rules = unwind_rules_new(module->binary);
        for (int i = 0; i < WORDS; i++)
            stack[i] = random_word(random);
        size_t count = 0;
        const struct symbol *symbols = symtab_all(symtab_of(whole.binary), &count);
        for (size_t i = 0; i < count; i++) {
            struct unwind_registers registers =
                registers_at(whole.bias + symbols[i].addr + symbols[i].size_bytes / 2, slot(8));
            unwind_stack(&target, &registers, frames);
            g_assert_cmpuint(frames->len, >=, 1);
        }
        unwind_rules_free(module->rules);
        binary_free(module->binary);
    }
    close(fd);
    *module = whole;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    self.pid = getpid();
    process_load_modules(&self);
    g_test_add_func("/made-up/no-code", test_no_code);
    g_test_add_func("/made-up/frame-pointers-that-loop", test_frame_pointers_that_loop);
#ifdef __x86_64__
    g_test_add_func("/made-up/adjusted-sp-and-zero-root", test_adjusted_sp_and_zero_root);
#endif
    g_test_add_func("/made-up/garbage-is-hardly-ever-whole", test_garbage_is_hardly_ever_whole);
    g_test_add_func("/made-up/damaged-tables", test_damaged_tables);
    int status = g_test_run();
    process_unload_modules(&self);
    return status;
}
