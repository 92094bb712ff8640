/* Of a blocked thread the kernel tells only sp and pc. */
#include "process.h"
#include "support/scratch.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { ROUNDS = 300 };

static struct unwind_registers wait_until_blocked(const struct process *process)
{
    for (;; g_usleep(100)) {
        g_autofree char *text = process_file(process, "syscall");
        g_auto(GStrv) words = g_strsplit(text, " ", -1);
        if (g_strv_length(words) != 9 || g_ascii_strtoll(words[0], NULL, 10) != SYS_read)
            continue;
        struct unwind_registers registers = { .known = 1ULL << REGISTER_SP | 1ULL << REGISTER_PC };
        registers.value[REGISTER_SP] = g_ascii_strtoull(words[7], NULL, 16);
        registers.value[REGISTER_PC] = g_ascii_strtoull(words[8], NULL, 16);
        return registers;
    }
}

/* The first frames are in libc, where read has more of them since glibc 2.41. The next is the
 * function that called read, and its callers follow. */
static bool has_callers(const GArray *frames, const char *expected)
{
    g_autoptr(GString) callers = g_string_new(NULL);
    const struct unwind_frame *frame = (const struct unwind_frame *)frames->data;
    guint libc_count = 1;
    while (libc_count < frames->len && frame[libc_count].owner == frame[0].owner)
        libc_count++;
    for (guint i = libc_count + 1; i < frames->len; i++)
        g_string_append_printf(callers, "%p ", (void *)frames_return_addr(frames, i));
    g_string_append_c(callers, '\n');
    return g_str_equal(callers->str, expected);
}

struct score {
    int right, wrong; /* The rest were cut. */
};

static struct score score_rounds(const struct scratch *scratch, char *growths)
{
    struct process process = { 0 };
    int input = -1;
    int output = -1;
    g_assert_true(g_spawn_async_with_pipes(scratch->dir, (char *[]){ "./blocked", growths, NULL },
                                           NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                           &process.pid, &input, &output, NULL, NULL));
    FILE *lines = fdopen(output, "r");
    struct unwind_target target = process_target(&process);
    g_autoptr(GArray) frames = frames_new();
    struct score score = { 0 };
    for (int round = 0; round < ROUNDS; round++) {
        char expected[2048];
        g_assert_nonnull(fgets(expected, sizeof expected, lines));
        struct unwind_registers registers = wait_until_blocked(&process);
        if (round == 0)
            process_load_modules(&process);
        if (unwind_stack(&target, &registers, frames))
            (*(has_callers(frames, expected) ? &score.right : &score.wrong))++;
        g_assert_cmpint(write(input, "x", 1), ==, 1);
    }
    close(input);
    waitpid(process.pid, NULL, 0);
    fclose(lines);
    process_unload_modules(&process);
    g_test_message("%s growing frames: %d right and %d wrong of %d", growths, score.right,
                   score.wrong, ROUNDS);
    return score;
}

static void test_blocked(const void *compiler)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "%s $TESTS/unit/unwind/programs/blocked.c -o blocked",
                (const char *)compiler);
    g_assert_cmpint(score_rounds(scratch, "0").right, ==, ROUNDS);
    /* The litter inside an alloca can be a perfect stack, and this program is made to leave such.
     */
    g_assert_cmpint(score_rounds(scratch, "1").right, >=, ROUNDS * 0.75);
    g_assert_cmpint(score_rounds(scratch, "9").wrong, <=, ROUNDS * 0.12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/blocked/gcc-O0", "gcc -O0", test_blocked);
    g_test_add_data_func("/blocked/gcc-O2", "gcc -O2", test_blocked);
    g_test_add_data_func("/blocked/gcc-fp", "gcc -O2 -fno-omit-frame-pointer", test_blocked);
    g_test_add_data_func("/blocked/gcc-stripped", "gcc -O2 -fno-omit-frame-pointer -s",
                         test_blocked);
    g_test_add_data_func("/blocked/clang-O0", "clang -O0", test_blocked);
    g_test_add_data_func("/blocked/clang-fp", "clang -O2 -fno-omit-frame-pointer", test_blocked);
    return g_test_run();
}
