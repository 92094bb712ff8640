/* tare statics on programs whose comments say what it should find. Each compiler and level is tried
 * in some forms; with -m thorough, in all. */
#include "support/program.h"
#include "support/report.h"

#include <string.h>

/* How to get the file "built" from planted.o and rest.o. */
static const struct form {
    const char *name, *flags, *link;
} forms[] = {
    { "pie", "-fpie", "$CC -pie planted.o rest.o -o built" },
    { "object", "-fpie -fcommon", "cp planted.o built" },
    { "shared", "-fpic", "$CC -shared planted.o -o built" },
    { "archive", "-fpic -ffunction-sections -fdata-sections -gz", "ar rc built rest.o planted.o" },
    { "no-pie", "-fno-pie", "$CC -no-pie planted.o rest.o -o built" },
    { "object-no-pie", "-fno-pie -gdwarf-4", "cp planted.o built" },
    { "relaxed", "-fpic -fno-plt", "$CC -pie planted.o rest.o -o built" },
    { "split-dwarf",
      "-fpic -gsplit-dwarf -fcf-protection -fstack-protector-all -D_FORTIFY_SOURCE=2",
      "$CC -shared -Wl,-z,now planted.o -o built" },
};

struct build {
    const char *compiler, *source;
    int level;
    const struct form *form;
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *mark_of(const json_t *site)
{
    return g_str_equal(report_string(site, "kind"), "address") ? "&"
           : json_is_true(json_object_get(site, "startup"))    ? "^"
           : json_is_true(json_object_get(site, "atomic"))     ? "!"
           : json_is_true(json_object_get(site, "locks"))      ? "#"
                                                               : "";
}

/* A function that writes may also take the address, as inlined containers do. */
static bool is_implied(const char *writer, const char *earlier)
{
    g_autofree char *taker = g_strconcat(earlier, "&", NULL);
    return g_str_equal(writer, earlier) || g_str_equal(writer, taker);
}

/* As the comments write it. What a compiler calls its own initialisers is left out. */
static char *describe(const json_t *row, bool with_writers)
{
    g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(g_free);
    const json_t *sites = json_object_get(row, "sites");
    for (size_t i = 0; with_writers && i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);
        const char *name = report_string(site, "function");
        if (name[0] != '_' || !json_is_true(json_object_get(site, "startup")))
            g_ptr_array_add(writers, g_strconcat(name, mark_of(site), NULL));
    }
    g_ptr_array_sort(writers, compare_texts);
    GString *text = g_string_new(report_string(row, "name"));
    g_string_append_printf(text, " %s%s", report_string(row, "class"), with_writers ? "" : " *");
    for (guint i = 0; i < writers->len; i++)
        if (i == 0 || !is_implied(writers->pdata[i], writers->pdata[i - 1]))
            g_string_append_printf(text, " %s", (char *)writers->pdata[i]);
    return g_string_free(text, false);
}

static void check_comments(const json_t *report, const char *source)
{
    g_autofree char *path = g_build_filename(TESTS_DIR, "programs/statics", source, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const json_t *rows = json_object_get(report, "statics");
    int planted = 0, found = 0;
    for (char **line = lines; *line; line++)
        planted += strstr(*line, "//= ") != NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *file = report_string(row, "file");
        if (g_strcmp0(report_string(row, "name"), "borrowed") == 0)
            continue;
        if (g_strcmp0(file, path) != 0)
            g_error("%s, from %s, was not planted", report_string(row, "name"), file);
        /* For a class member, GCC gives the line of its definition and Clang that in its class. */
        const char *name = report_string(row, "name"), *colon = strrchr(name, ':');
        g_assert_nonnull(
            strstr(lines[(int)report_number(row, "line") - 1], colon ? colon + 1 : name));
        g_autofree char *start = g_strdup_printf("//= %s ", name);
        const char *comment = strstr(text, start);
        g_assert_nonnull(comment);
        comment += strlen("//= ");
        g_autofree char *expected = g_strndup(comment, strcspn(comment, "\n"));
        g_autofree char *actual = describe(row, !g_str_has_suffix(expected, "*"));
        g_assert_cmpstr(actual, ==, expected);
        found++;
    }
    g_assert_cmpint(found, ==, planted);
}

static void assert_type(const json_t *report, const char *name, const char *type, double size)
{
    const json_t *row = report_row(report, "statics", name);
    g_assert_cmpstr(report_string(row, "type"), ==, type);
    g_assert_cmpfloat(report_number(row, "size"), ==, size);
}

static void check_c(const json_t *report)
{
    assert_type(report, "folder", "char[256]", 256);
    assert_type(report, "origin", "struct point", 8);
    assert_type(report, "words", "const char *const[2]", 16);
    assert_type(report, "handler", "void (*)(int)", 8);
    assert_type(report, "mutex", "pthread_mutex_t", sizeof(pthread_mutex_t));
    g_autofree char *strtok = describe(report_row(report, "hidden_state", "strtok"), true);
    g_autofree char *localtime = describe(report_row(report, "hidden_state", "localtime"), true);
    g_assert_cmpstr(strtok, ==, "strtok mutable first_word");
    g_assert_cmpstr(localtime, ==, "localtime mutable hour_of");
    g_assert_cmpuint(json_array_size(json_object_get(report, "hidden_state")), ==, 2);
}

static void check_cpp(const json_t *report)
{
    assert_type(report, "Config::instance()::config", "Config", 40);
    assert_type(report, "shop::mutex", "std::mutex", sizeof(pthread_mutex_t));
    assert_type(report, "spare", "Config *const", 8);
    g_assert_true(
        json_is_true(json_object_get(report_row(report, "statics", "banner"), "startup_only")));
    g_autofree char *singleton =
        describe(report_row(report, "statics", "Config::instance()::config"), true);
    g_assert_true(g_pattern_match_simple(
        "* Config::instance()& *set_folder(char const*) *set_level(int)", singleton));
    g_assert_null(strstr(singleton, "get_level"));
    g_autofree char *stream = describe(report_row(report, "statics", "diary"), true);
    g_assert_cmpstr(stream, ==, "diary mutable say(int)");
}

static json_t *audit(const struct scratch *scratch)
{
    g_autoptr(Outcome) got = scratch_try(scratch, "\"$TARE\" statics built --format json");
    g_assert_cmpstr(got->err, ==, "");
    json_t *report = json_loads(got->out, 0, NULL);
    g_assert_nonnull(report);
    return report;
}

static void test_planted(const void *data)
{
    const struct build *build = data;
    g_autoptr(Scratch) scratch = scratch_new();
    bool is_c = g_str_has_suffix(build->source, ".c");
    /* With recent versions of glibc, clang fortifies snprintf by a wrapper that it cannot inline.
     * That wrapper is then the writer. */
    bool is_clang = g_str_has_prefix(build->compiler, "clang");
    scratch_run(scratch,
                "CC='%s -g -O%d %s %s -w' P=\"$TESTS/programs/statics\"; $CC %s -c \"$P/%s\" && "
                "$CC -x c -c \"$P/rest.c\" && %s",
                build->compiler, build->level, build->form->flags,
                is_clang ? "-U_FORTIFY_SOURCE" : "", is_c ? "" : "-std=c++17", build->source,
                build->form->link);
    g_autoptr(json_t) report = audit(scratch);
    check_comments(report, build->source);
    (is_c ? check_c : check_cpp)(report);
}

static void test_without_debug_data(const void *command)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "cd \"$TESTS/programs/statics\" && %s planted.c rest.c -o \"$OLDPWD/built\"",
                (const char *)command);
    g_autoptr(json_t) report = audit(scratch);
    const char *last = g_str_has_prefix(command, "gcc") ? "last" : "next_id::last";
    const char *const expected[][2] = {
        { "table", "mutable set_cell" },
        { "primes", "constant" },
        { "words", "constant" },
        { "fixed_pointer", "reference" },
        { "depth", "thread-local descend" },
        { "mutex", "lock" },
        { "guarded", "mutable add_guarded#" },
        { "early", "mutable set_early^" },
        { "hits", "mutable hit!" },
        { "inlined", "mutable next_id" },
        { last, "mutable next_id" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const json_t *row = report_row(report, "statics", expected[i][0]);
        g_autofree char *actual = describe(row, true);
        g_assert_cmpstr(strchr(actual, ' ') + 1, ==, expected[i][1]);
        g_assert_true(json_is_null(json_object_get(row, "line")));
    }
    assert_type(report, "table", NULL, 512);
}

static void add_builds(const char *compiler, const char *source, size_t *turn)
{
    for (int level = 0; level <= 3; level++) {
        size_t count = g_test_thorough() ? G_N_ELEMENTS(forms) : strstr(source, ".cpp") ? 1 : 4;
        for (size_t i = 0; i < count; i++) {
            struct build build = { compiler, source, level,
                                   &forms[(*turn)++ % G_N_ELEMENTS(forms)] };
            g_autofree char *name =
                g_strdup_printf("/statics/planted/%s-O%d-%s", compiler, level, build.form->name);
            g_test_add_data_func_full(name, g_memdup2(&build, sizeof build), test_planted, g_free);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#ifndef __x86_64__
    g_print("1..0 # SKIP writers are known only on x86-64\n");
    return 0;
#endif
    size_t turn = 0;
    add_builds("gcc", "planted.c", &turn);
    turn += 4;
    add_builds("clang", "planted.c", &turn);
    add_builds("g++", "planted.cpp", &turn);
    add_builds("clang++", "planted.cpp", &turn);
    g_test_add_data_func("/statics/bare/gcc", "gcc -O2", test_without_debug_data);
    g_test_add_data_func("/statics/bare/gcc-static", "gcc -O1 -static", test_without_debug_data);
    g_test_add_data_func("/statics/bare/clang", "clang -O0 -fno-pie -no-pie",
                         test_without_debug_data);
    return g_test_run();
}
