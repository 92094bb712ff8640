#include "formats/namesakes.h"

#include "base/interner.h"

#include <string.h>

static bool has_extension(const char *file, const char *const *extensions)
{
    const char *dot = strrchr(file, '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);
    return g_strv_contains(extensions, extension);
}

enum definition namesakes_test_by_header(const struct function *function)
{
    static const char *const headers[] = { "h",   "hh",  "hpp", "hxx", "cuh", "tcc", "inl",
                                           "inc", "ipp", "def", "y",   "l",   NULL };
    bool is_header = !function->file || has_extension(function->file, headers) ||
                     strstr(function->file, "/include/c++/");
    return is_header ? DEFINITION_UNLIKELY : DEFINITION_LIKELY;
}

/* These are the prefixes that Debian, Ubuntu and Fedora give the sources of their packages. glibc
 * includes one .c file in another, so malloc has lines in both malloc.c and arena.c, and other
 * packages are built with link-time optimisation. */
static bool is_from_distribution(const char *file)
{
    return g_str_has_prefix(file, "./") || g_str_has_prefix(file, "/build/glibc-") ||
           g_str_has_prefix(file, "/usr/src/debug/");
}

enum definition namesakes_test_by_source(const struct function *function)
{
    static const char *const sources[] = { "c", "cc", "cpp", "cxx", "cu", "f", "f90", NULL };
    /* A program has one main, however many files link-time optimisation has inlined into it. */
    bool is_definition = function->file && has_extension(function->file, sources) &&
                         !is_from_distribution(function->file) &&
                         !g_str_equal(function->name, "main");
    return is_definition ? DEFINITION_LIKELY : DEFINITION_UNLIKELY;
}

/* Returns each function's group: a number below that of the functions, shared by namesakes. */
static uint32_t *find_groups(const struct profile *profile)
{
    struct interner names = { 0 }, groups = { 0 };
    uint32_t *group_of = g_new(uint32_t, profile->functions->len);
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct function *function = PROFILE_ROW(profile->functions, function, i);
        uint32_t name = interner_add(&names, (uintptr_t)function->name) * 2 +
                        (function->kind == FUNCTION_INLINED);
        group_of[i] = interner_add(&groups, interner_pair(name, (uint32_t)function->module));
    }
    interner_clear(&names);
    interner_clear(&groups);
    return group_of;
}

bool *namesakes_find(const struct profile *profile)
{
    guint count = profile->functions->len;
    g_autofree uint32_t *group_of = find_groups(profile), *sizes = g_new0(uint32_t, count);
    bool *has_namesake = g_new(bool, count);
    for (guint i = 0; i < count; i++)
        sizes[group_of[i]]++;
    for (guint i = 0; i < count; i++)
        has_namesake[i] = sizes[group_of[i]] > 1;
    return has_namesake;
}

struct group {
    enum definition best;
    int32_t definitions;
    int32_t definition, first_other; /* Each is a function's index plus 1, or 0 for none. */
};

/* A function whose name tare qualified when it wrote the file is known to be one of its own. Only
 * those have a symbol: see qualified_names.h. */
static bool is_qualified(const struct profile *profile, int32_t function)
{
    return PROFILE_ROW(profile->functions, function, function)->symbol;
}

/* Returns, for each function, the one that it becomes part of, which may be itself. */
static int32_t *find_hosts(const struct profile *profile, definition_test *test)
{
    int32_t count = (int32_t)profile->functions->len;
    g_autofree uint32_t *group_of = find_groups(profile);
    g_autofree struct group *groups = g_new0(struct group, count);
    g_autofree enum definition *ratings = g_new0(enum definition, count);
    for (int32_t i = 0; i < count; i++) {
        struct group *group = &groups[group_of[i]];
        if (is_qualified(profile, i))
            continue;
        ratings[i] = test(PROFILE_ROW(profile->functions, function, i));
        if (ratings[i] > group->best)
            *group = (struct group){ .best = ratings[i] };
        if (ratings[i] == group->best && ratings[i] != DEFINITION_UNLIKELY) {
            group->definitions++;
            group->definition = i + 1;
        }
    }
    int32_t *hosts = g_new(int32_t, count);
    for (int32_t i = 0; i < count; i++) {
        struct group *group = &groups[group_of[i]];
        hosts[i] = i;
        if (is_qualified(profile, i))
            continue;
        bool is_definition = group->definitions > 0 && ratings[i] == group->best;
        if (!is_definition && !group->first_other)
            group->first_other = i + 1;
        hosts[i] = is_definition             ? i
                   : group->definitions == 1 ? group->definition - 1
                                             : group->first_other - 1;
    }
    return hosts;
}

static void renumber(GArray *table, size_t offset, const int32_t *new_index)
{
    size_t row_size = g_array_get_element_size(table);
    for (guint i = 0; i < table->len; i++) {
        int32_t *function = G_STRUCT_MEMBER_P(table->data + i * row_size, offset);
        if (*function != PROFILE_NONE)
            *function = new_index[*function];
    }
}

void namesakes_join(struct profile *profile, definition_test *test)
{
    struct function *functions = (struct function *)profile->functions->data;
    int32_t count = (int32_t)profile->functions->len, kept = 0;
    g_autofree int32_t *hosts = find_hosts(profile, test), *new_index = g_new(int32_t, count);
    for (int32_t i = 0; i < count; i++) {
        struct function *host = &functions[hosts[i]];
        host->counted |= functions[i].counted;
        host->group = host->group ? host->group : functions[i].group;
        if (!host->file) {
            host->file = functions[i].file;
            host->line = functions[i].line;
        }
    }
    for (int32_t i = 0; i < count; i++) {
        if (hosts[i] == i) {
            new_index[i] = kept;
            functions[kept++] = functions[i];
        }
    }
    for (int32_t i = 0; i < count; i++)
        new_index[i] = new_index[hosts[i]];
    g_array_set_size(profile->functions, kept);

    renumber(profile->nodes, offsetof(struct node, function), new_index);
    renumber(profile->counts, offsetof(struct count, function), new_index);
    renumber(profile->timings, offsetof(struct timing, function), new_index);
    renumber(profile->arcs, offsetof(struct arc, caller), new_index);
    renumber(profile->arcs, offsetof(struct arc, callee), new_index);
    renumber(profile->stated, offsetof(struct stated, caller), new_index);
    renumber(profile->stated, offsetof(struct stated, function), new_index);
}

void namesakes_note_guess(struct profile_builder *builder)
{
    const struct profile *profile = builder_profile(builder);
    g_autofree bool *has_namesake = namesakes_find(profile);
    for (guint i = 0; i < profile->functions->len; i++)
        if (has_namesake[i])
            builder_note(
                builder, "namesakes",
                "A name with costs in several source files, such as %s, has a row for each "
                "file. This format cannot tell static functions of one name from code "
                "that was inlined from another source file.",
                PROFILE_ROW(profile->functions, function, i)->name);
}
