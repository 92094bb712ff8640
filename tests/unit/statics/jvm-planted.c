/* The programs in programs/statics-jvm say in their comments what an audit must find. */
#include "jvm-made.h"

static char *describe_field(const struct audit_entry *entry)
{
    return g_strjoin(": ", audit_class_name(entry->class), entry->remark, NULL);
}

static char *describe_writer(const struct audit_writer *writer)
{
    return g_strconcat(writer->name + strlen("planted."),
                       writer->changes_contents ? " contents" : "", writer->locks ? " locked" : "",
                       writer->is_atomic ? " atomic" : "", writer->is_startup ? " startup" : "",
                       NULL);
}

static void check_field(const struct audit *audit, const char *file, unsigned line,
                        const char *declaration, const char *expected)
{
    g_autoptr(GRegex) regex = g_regex_new("([^ ]+)(?: =.*|[;,] *)$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(regex, declaration, 0, &match));
    g_autofree char *name = g_match_info_fetch(match, 1), *ending = g_strconcat(".", name, NULL);
    unsigned found = 0;
    for (unsigned i = 0; i < audit->entries->len; i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        if (!g_str_has_suffix(entry->name, ending) || !g_str_equal(entry->file, file))
            continue;
        g_autofree char *description = describe_field(entry);
        assert_matches(description, expected);
        /* The JVM sets a true constant without any code, which leaves no line. */
        if (strstr(declaration, " ="))
            g_assert_cmpuint(entry->line, ==, g_str_equal(name, "LIMIT") ? 0 : line);
        found++;
    }
    g_assert_cmpuint(found, >, 0);
}

static void check_writer(const struct audit *audit, const char *file, unsigned line,
                         const char *expected)
{
    g_auto(GStrv) words = g_strsplit(expected, " ", 2);
    g_autofree char *glob = g_strconcat("*", words[0], NULL);
    const GArray *writers = entry_named(audit, glob)->writers;
    for (unsigned i = 0; i < writers->len; i++) {
        const struct audit_writer *writer = &g_array_index(writers, struct audit_writer, i);
        if (writer->line != line)
            continue;
        g_autofree char *description = describe_writer(writer);
        g_assert_cmpstr(description, ==, words[1]);
        g_assert_cmpstr(writer->file, ==, file);
        return;
    }
    g_error("%s:%u is not among the writers of %s", file, line, words[0]);
}

static void check_marks(const struct audit *audit, const char *const *sources)
{
    int fields = 0, writers = 0;
    for (; *sources; sources++) {
        g_autofree char *path = g_strconcat(TESTS_DIR "/programs/statics-jvm/", *sources, NULL);
        g_autofree char *file = g_strconcat("planted/", *sources, NULL), *text = NULL;
        g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        for (unsigned i = 0; lines[i]; i++) {
            char *mark = NULL;
            if ((mark = strstr(lines[i], " //< "))) {
                check_writer(audit, file, i + 1, mark + 5);
                writers++;
            } else if ((mark = strstr(lines[i], " //= "))) {
                *mark = '\0';
                check_field(audit, file, i + 1, lines[i], mark + 5);
                fields++;
            }
        }
    }
    /* Nothing else is found, except for what the compiler has added. */
    for (unsigned i = 0; i < audit->entries->len; i++) {
        const struct audit_entry *entry = audit->entries->pdata[i];
        fields -= !entry->is_from_toolchain;
        writers -= (int)entry->writers->len;
    }
    g_assert_cmpint(fields, ==, 0);
    g_assert_cmpint(writers, ==, 0);
}

/* NULL, with the test skipped, if no javac is there or it does not know the release. */
static struct scratch *compile(int release, const char *flags, const char *const *sources)
{
    if (skipped_without("javac"))
        return NULL;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *names = g_strjoinv(" ", (char **)sources);
    g_autoptr(Outcome) outcome =
        scratch_try(scratch,
                    "out=$PWD && cd \"$TESTS/programs/statics-jvm\" && LC_ALL=C.UTF-8 javac "
                    "-J-XX:TieredStopAtLevel=1 -encoding UTF-8 --release %d %s -d \"$out\" %s",
                    release, flags, names);
    if (strstr(outcome->err, "not supported")) {
        g_test_skip(g_strchomp(outcome->err));
        return NULL;
    }
    if (outcome->status != 0)
        g_error("%s", outcome->err);
    return g_steal_pointer(&scratch);
}

/* Nested classes reach private fields through accessors here. */
static void test_java_8(void)
{
    const char *sources[] = { "Finals.java", "Writers.java", NULL };
    g_autoptr(Scratch) scratch = compile(8, "", sources);
    if (!scratch)
        return;
    scratch_run(scratch, "grep -q 'access\\$' planted/Writers.class");
    g_autoptr(Audit) audit = audit_of(scratch, ".");
    check_marks(audit, sources);
    g_assert_cmpuint(audit->notes->len, ==, 0);

    /* Alone, a class keeps its accessors as writers, and is told of the fields that it lacks. */
    g_autoptr(Audit) outer = audit_of(scratch, "planted/Writers.class");
    const GArray *writers = entry_named(outer, "planted.Writers.secret")->writers;
    g_assert_cmpuint(writers->len, >, 0);
    assert_matches(g_array_index(writers, struct audit_writer, 0).name, "planted.Writers.access$*");
    g_autoptr(Audit) inner = audit_of(scratch, "planted/Writers$Child.class");
    g_assert_cmpuint(inner->notes->len, ==, 1);
    assert_matches(inner->notes->pdata[0], "*outside the input*.inherited*in 3 places.");
}

static void test_java_17(void)
{
    const char *sources[] = { "Finals.java", "Writers.java", "Modern.java", NULL };
    g_autoptr(Scratch) scratch = compile(17, "", sources);
    if (!scratch)
        return;
    g_autoptr(Audit) audit = audit_of(scratch, ".");
    check_marks(audit, sources);
    g_assert_cmpuint(audit->notes->len, ==, 1);
    assert_matches(audit->notes->pdata[0], "What native methods assign*planted.Modern$Device*");
    g_assert_true(entry_named(audit, "planted.Finals$Colour.$VALUES")->is_from_toolchain);
    g_assert_true(entry_named(audit, "planted.Finals.$assertionsDisabled")->is_from_toolchain);
    g_assert_true(entry_named(audit, "*.$SwitchMap$*")->is_from_toolchain);
    g_assert_cmpstr(
        entry_named(audit, "*.MADE")->type, ==,
        "java.util.Map<java.lang.String, java.lang.Class<? extends java.util.List<?>>>");
    g_assert_cmpint(entry_named(audit, "*.LIMIT")->size_bytes, ==, 8);
    g_assert_cmpint(entry_named(audit, "*.stop")->size_bytes, ==, 1);
    g_assert_cmpint(entry_named(audit, "*.GRID")->size_bytes, ==, AUDIT_UNKNOWN);
}

static void test_without_debug_data(void)
{
    g_autoptr(Scratch) scratch = compile(8, "-g:none", (const char *[]){ "Writers.java", NULL });
    if (!scratch)
        return;
    g_autoptr(Audit) audit = audit_of(scratch, ".");
    const struct audit_entry *entry = entry_named(audit, "planted.Singletons.racy");
    g_assert_null(entry->file);
    assert_matches(entry->origin, "*/planted/Singletons.class");
    g_assert_cmpstr(entry->remark, ==, "lazy singleton");
    g_assert_cmpuint(entry->writers->len, ==, 1);
    g_assert_cmpuint(g_array_index(entry->writers, struct audit_writer, 0).line, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/java-8", test_java_8);
    g_test_add_func("/java-17", test_java_17);
    g_test_add_func("/without-debug-data", test_without_debug_data);
    return g_test_run();
}
