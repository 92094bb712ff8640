/* A file that is cut anywhere is refused, gets a note, or still has all its self amounts. */
#include "formats/formats.h"
#include "support/scratch.h"

#include <math.h>
#include <string.h>

/* The first bytes do not yet show the format, or which fields it has. */
enum { CUTS_PER_FILE = 300, FIRST_CUT_BYTES = 100 };

static const struct sample {
    const char *file;
    bool hides_cut_between_lines;
} samples[] = {
    { "gnu.gprof", false },      { "bsd.gprof", false },      { "layout.tau", false },
    { "cycle.tau-dump", false }, { "main.callgrind", false }, { "stacks.perf", true },
    { "lines.perf", true },
};

static bool has_new_note(const struct profile *cut, const struct profile *whole)
{
    for (guint i = 0; i < cut->notes->len; i++) {
        bool is_old = false;
        for (guint j = 0; j < whole->notes->len; j++)
            is_old |= g_str_equal(PROFILE_ROW(cut->notes, note, i)->topic,
                                  PROFILE_ROW(whole->notes, note, j)->topic);
        if (!is_old)
            return true;
    }
    return false;
}

static double spent(const struct profile *profile)
{
    g_autoptr(Scope) scope = scope_new(profile, SELECTION_ALL, NULL);
    return scope->spent;
}

static bool is_between_lines(const char *bytes, size_t at)
{
    size_t before = at;
    while (before > 0 && (bytes[before - 1] == ' ' || bytes[before - 1] == '\t'))
        before--;
    return before == 0 || bytes[before - 1] == '\n' || bytes[at + strspn(bytes + at, " ")] == '\n';
}

static void test_cuts(const void *data)
{
    const struct sample *sample = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = g_build_filename(TESTS_DIR, "fixtures/foreign", sample->file, NULL);
    g_autofree char *cut_path = scratch_path(scratch, "cut"), *bytes = NULL;
    size_t size_bytes = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size_bytes, NULL));
    g_autoptr(Profile) whole = formats_load(path, (struct read_options){ 0 }, NULL);
    g_assert_nonnull(whole);
    for (size_t at = FIRST_CUT_BYTES; at < size_bytes; at += 1 + size_bytes / CUTS_PER_FILE) {
        if (sample->hides_cut_between_lines && is_between_lines(bytes, at))
            continue;
        g_assert_true(g_file_set_contents_full(cut_path, bytes, (gssize)at,
                                               G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        g_autoptr(Profile) cut = formats_load(cut_path, (struct read_options){ 0 }, NULL);
        if (cut && !has_new_note(cut, whole) && fabs(spent(cut) / spent(whole) - 1) > 1e-9) {
            g_test_message("a cut after %zu bytes is not noticed", at);
            g_test_fail();
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *path = g_strconcat("/cuts/", samples[i].file, NULL);
        g_test_add_data_func(path, &samples[i], test_cuts);
    }
    return g_test_run();
}
