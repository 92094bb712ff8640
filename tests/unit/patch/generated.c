/* Programs of random assembly, full of what compilers seldom write, give the same answer under tare
 * and the counts that follow from how they were made. */
#include "patch/x86_64/entry_plan.h"
#include "support/program.h"

#include <stdio.h>

enum { FUNCTIONS = 600, SEEDS = 3, MAX_CALLEE_DISTANCE = 12 };

/* eax holds the answer, ecx is 3 between functions, and rsi points to f0. In a body, @ stands for
 * the number of its callee, and # for its own. */
enum callee { NEARBY, FIRST, NEXT };
static const struct shape {
    const char *body;
    int calls;
    enum callee callee;
} shapes[] = {
    { "ret", 0, NEARBY },
    { "inc %eax; ret", 0, NEARBY },
    { "add $#, %eax; rol %eax; ret", 0, NEARBY },
    { "add seven(%rip), %eax; imul $3, %eax; ret", 0, NEARBY },
    { "cmpl $7, seven(%rip); jne 1f; inc %eax; 1: ret", 0, NEARBY },
    /* Tail calls, which are short if the callee is near. */
    { "jmp f@", 1, NEARBY },
    { "inc %eax; jmp f@", 1, NEARBY },
    { "add $#, %eax; rol $3, %eax; {disp32} jmp f@", 1, NEARBY },
    { "test %ecx, %ecx; jnz f@; ud2", 1, NEARBY },
    { "jmp *%rsi", 1, FIRST },
    { "not %eax", 1, NEXT },
    { "add $#, %eax; rol $5, %eax", 1, NEXT },
    /* Calls among the first bytes. */
    { "call f@; inc %eax; ret", 1, NEARBY },
    { "push %rbx; call f@; pop %rbx; ret", 1, NEARBY },
    { "test %ecx, %ecx; jz 1f; call f@; 1: rol %eax; ret", 1, NEARBY },
    { "test %ecx, %ecx; jnz 1f; call f@; 1: rol %eax; ret", 0, NEARBY },
    { "call *1f(%rip); ret; .data; 1: .quad f@, 0; .text", 1, NEARBY },
    { "call *%rsi; inc %eax; ret", 1, FIRST },
    { "push %rbx; call *%rsi; pop %rbx; ret", 1, FIRST },
    { "push %rbx; inc %eax; call *%rsi; pop %rbx; ret", 1, FIRST },
    { "push %rsi; call *(%rsp); pop %rsi; ret", 1, FIRST },
    /* Loops into the first bytes. */
    { "1: rol %eax; dec %ecx; jg 1b; mov $3, %ecx; ret", 0, NEARBY },
    { "inc %eax; 1: rol %eax; .nops 140; dec %ecx; jg 1b; mov $3, %ecx; ret", 0, NEARBY },
    { "1: rol %eax; dec %ecx; jz 2f; push %rcx; mov $3, %ecx; call f@; pop %rcx; jmp 1b;"
      "2: mov $3, %ecx; ret",
      2, NEARBY },
    { "inc %eax; 1: rol %eax; push %rcx; mov $3, %ecx; call *%rsi; pop %rcx; .nops 140;"
      "dec %ecx; jg 1b; mov $3, %ecx; ret",
      3, FIRST },
    { "inc %eax; 1: rol %eax; loop 1b; mov $3, %ecx; ret", 0, NEARBY },
    { "inc %eax; 1: rol %eax; dec %ecx; lea 3f(%rip), %rdx; movslq (%rdx,%rcx,4), %r8;"
      "add %rdx, %r8; jmp *%r8; 2: mov $3, %ecx; ret;"
      ".section .rodata; 3: .long 2b-3b, 1b-3b, 1b-3b; .text",
      0, NEARBY },
    { "1: rol %eax; dec %ecx; lea 3f(%rip), %rdx; jmp *(%rdx,%rcx,8); 2: mov $3, %ecx; ret;"
      ".data; .p2align 3; 3: .quad 2b, 1b, 1b; .text",
      0, NEARBY },
    /* Into the first bytes of f0, which is no call of it. */
    { "inc %eax; jmp .Linside_f0", 0, NEARBY },
};

struct function {
    int callee, calls_made;
    long calls;
};

static void put_function(FILE *file, GRand *rand, int number, struct function *function)
{
    const struct shape *shape = &shapes[g_rand_int_range(rand, 0, G_N_ELEMENTS(shapes))];
    int distance = shape->callee == NEXT ? 1 : g_rand_int_range(rand, 1, MAX_CALLEE_DISTANCE);
    function->callee = shape->callee == FIRST ? 0 : MAX(number - distance, 0);
    function->calls_made = shape->calls;
    /* Stretches with padding alternate with packed ones, where islands run out. */
    if (number / 50 % 2 && g_rand_boolean(rand))
        fputs(".p2align 4\n", file);
    fprintf(file, "begin f%d\n%s", number, g_rand_int_range(rand, 0, 8) ? "" : "endbr64\n");
    for (const char *c = shape->body; *c; c++) {
        if (*c == '@' || *c == '#')
            fprintf(file, "%d", *c == '@' ? function->callee : number);
        else
            fputc(*c, file);
    }
    fprintf(file, "\nfinish f%d\n", number);
}

static void put_main(FILE *file, GRand *rand, struct function *functions)
{
    fputs("begin main; push %rbx; xor %eax, %eax; mov $3, %ecx; lea f0(%rip), %rsi\n", file);
    for (int i = FUNCTIONS - 1; i >= 0; i--) {
        bool is_direct = g_rand_int_range(rand, 0, 4), is_indirect = !g_rand_int_range(rand, 0, 3);
        if (is_direct)
            fprintf(file, "call f%d\n", i);
        if (is_indirect)
            fprintf(file, "lea f%d(%%rip), %%rdx; call *%%rdx\n", i);
        functions[i].calls += is_direct + is_indirect;
        functions[functions[i].callee].calls += functions[i].calls * functions[i].calls_made;
    }
    fputs("mov %eax, %esi; lea format(%rip), %rdi; xor %eax, %eax; call printf@PLT\n"
          "xor %eax, %eax; pop %rbx; ret; finish main\n",
          file);
}

static struct scratch *generate(guint32 seed, struct function *functions)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    struct scratch *scratch = scratch_new();
    g_autofree char *path = scratch_path(scratch, "program.s");
    FILE *file = fopen(path, "w");
    g_assert_nonnull(file);
    fputs(".macro begin name; .type \\name, @function; \\name: .cfi_startproc; .endm\n"
          ".macro finish name; .cfi_endproc; .size \\name, . - \\name; .endm\n"
          ".section .note.GNU-stack; .section .rodata; seven: .long 7; format: .asciz \"%x\"\n"
          ".text; .globl main\n",
          file);
    for (int i = FUNCTIONS - 1; i > 0; i--)
        put_function(file, rand, i, &functions[i]);
    fputs("begin f0; inc %eax; .Linside_f0: imul $5, %eax; ret; finish f0; .p2align 5\n", file);
    put_main(file, rand, functions);
    g_assert_cmpint(fclose(file), ==, 0);
    scratch_run(scratch, "gcc program.s %s -o program && strip program -o stripped",
                seed % 2 ? "-pie" : "-no-pie");
    scratch_run(scratch, "./program >expected && nm -td program | awk '$3 ~ /^f[0-9]+$/ "
                         "{ print substr($3, 2) \",\" $1 + 0 }' >addrs");
    return scratch;
}

static const struct way {
    const char *name, *arguments, *calls_table;
} ways[] = {
    { "/generated/counts", "./program", "counts WHERE function" },
    { "/generated/stripped", "./stripped", "counts WHERE function" },
    { "/generated/arcs", "--arcs ./program", "arcs WHERE callee" },
    { "/generated/timed", "--time '*' ./program", "counts WHERE function" },
    { "/generated/timed-arcs", "--arcs --time '*' ./program", "arcs WHERE callee" },
};

static void check_seed(const struct way *way, guint32 seed)
{
    struct function functions[FUNCTIONS] = { 0 };
    g_autoptr(Scratch) scratch = generate(seed, functions);
    g_test_message("seed %u", seed);
    scratch_run(scratch, "$TARE run -q -o p.tare %s >out && cmp out expected", way->arguments);
    g_autoptr(Outcome) rows = scratch_try(
        scratch,
        "sqlite3 p.tare 'CREATE TABLE addrs(n INTEGER, at INTEGER)' '.import --csv addrs addrs' "
        "\"SELECT iif(counted = 0, -1, (SELECT ifnull(sum(calls), 0) FROM %s = f.id)) FROM addrs "
        "LEFT JOIN functions f ON addr = at AND module IN "
        "(SELECT id FROM modules WHERE NOT is_system) ORDER BY n\"",
        way->calls_table);
    g_assert_cmpstr(rows->err, ==, "");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(rows->out), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, FUNCTIONS);
    int unknown = 0;
    for (int i = 0; i < FUNCTIONS; i++) {
        long calls = g_ascii_strtoll(lines[i], NULL, 10);
        unknown += calls < 0;
        if (calls >= 0 && calls != functions[i].calls)
            g_error("seed %u: f%d in %s has %ld calls, not %ld", seed, i, scratch->dir, calls,
                    functions[i].calls);
    }
    g_test_message("%d of %d are not counted", unknown, FUNCTIONS);
    g_assert_cmpint(unknown, <, FUNCTIONS / 4);
}

static void test_counts(const void *way)
{
    for (guint32 seed = 0; seed < (g_test_thorough() ? 20 * SEEDS : SEEDS); seed++)
        check_seed(way, seed);
}

/* Or else the tests above would prove little. */
static void test_every_kind_of_entry_occurs(void)
{
    struct function functions[FUNCTIONS] = { 0 };
    g_autoptr(Scratch) scratch = generate(0, functions);
    g_autofree char *path = scratch_path(scratch, "program");
    g_autoptr(Binary) binary = binary_open(path, NULL);
    g_autoptr(Flow) flow = flow_read(binary, NULL);
    g_autofree struct function_entry *entries = g_new0(struct function_entry, flow->piece_count);
    g_autoptr(GHashTable) islands = g_hash_table_new(NULL, NULL);
    struct entry_plan entry_plan = { flow, entries, islands };
    entry_plan_check_eligibility(&entry_plan, &(struct counting_options){ 0 });
    entry_plan_place(&entry_plan);

    int kinds[ENTRY_CALLERS + 1] = { 0 }, loops = 0;
    for (size_t i = 0; i < flow->piece_count; i++) {
        kinds[entries[i].kind]++;
        loops += entries[i].holds_loop;
    }
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        g_assert_cmpint(kinds[kind], >=, 10);
    g_assert_cmpint(loops, >=, 10);
    g_assert_cmpuint(g_hash_table_size(islands), >=, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        g_test_add_data_func(ways[i].name, &ways[i], test_counts);
    g_test_add_func("/generated/every-kind-of-entry", test_every_kind_of_entry_occurs);
    return g_test_run();
}
