#include "base/name.h"

static void test_parameters(void)
{
    static const char *const cases[][2] = {
        { "f(int)", "f" },
        { "Key::operator()(int (*)(int)) const", "Key::operator()" },
        { "Key::operator<(Key const&)", "Key::operator<" },
        { "(anonymous namespace)::f(int)", "(anonymous namespace)::f" },
        { "ns::(anonymous namespace)::table", NULL },
        { "Key::operator()", NULL },
        { "main", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *bare = name_without_parameters(cases[i][0]);
        g_assert_cmpstr(bare, ==, cases[i][1]);
    }
}

/* Returns the parts as "word bracket bracket|word", or NULL. */
static char *describe_parts(const char *name, bool is_function)
{
    g_autoptr(GArray) parts = name_split(name, is_function);
    if (!parts)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        const struct name_part *part = &g_array_index(parts, struct name_part, i);
        g_string_append_printf(text, "%s%s", i ? "|" : "", part->word->str);
        for (guint j = 0; j < part->brackets->len; j++)
            g_string_append_printf(text, " %s", ((GString *)part->brackets->pdata[j])->str);
    }
    return g_string_free(text, false);
}

static void test_parts(void)
{
    static const struct {
        const char *name;
        bool is_function;
        const char *parts;
    } cases[] = {
        { "void a::b<c::d>::e<int>(int) const", false, "a|b <c::d>|e <int> (int) const" },
        { "(anonymous namespace)::A::operator>>=(int)", true, "A|operator>>= (int)" },
        { "A::operator new(unsigned long)", true, "A|operator new (unsigned long)" },
        { "f()::{lambda(a::b)#1}::operator()()", true, "f ()|{lambda(a::b)#1}|operator() ()" },
        { "int level(3)", true, "level (3)" },
        { "load level(3)", false, "load level (3)" },
        { "broken::name<int", true, NULL },
        { "[cut stack]", true, NULL },
        { "", true, NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *parts = describe_parts(cases[i].name, cases[i].is_function);
        g_assert_cmpstr(parts, ==, cases[i].parts);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/name/parameters", test_parameters);
    g_test_add_func("/name/parts", test_parts);
    return g_test_run();
}
