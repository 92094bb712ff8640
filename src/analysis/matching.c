#include "analysis/matching.h"

#include <inttypes.h>
#include <string.h>

/* GCC's and LLVM's suffixes, as they are linked and as they are demangled. */
static const GRegex *suffixes(void)
{
    static GRegex *regex;
    if (!regex)
        regex = g_regex_new("(?<=.)( \\[clone \\.[^]]*\\]|\\.(cold|localalias|argelim|argprom)\\b|"
                            "\\.(isra|constprop|part|lto_priv|llvm|__uniq|specialized|cold)"
                            "(\\.\\d+)+\\b)(\\.\\d+)*",
                            G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return regex;
}

char *comparison_key(const char *name)
{
    g_autoptr(GMatchInfo) found = NULL;
    int start = 0, end = -1;
    /* Only an unbroken run of them at the very end is a compiler's: Java may have a class `cold`.
     */
    for (g_regex_match(suffixes(), name, 0, &found); g_match_info_matches(found);
         g_match_info_next(found, NULL)) {
        int from = 0, previous_end = end;
        g_match_info_fetch_pos(found, 0, &from, &end);
        start = from == previous_end ? start : from;
    }
    return end >= 0 && !name[end] ? g_strndup(name, start) : g_strdup(name);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *matching_home(const struct module *module)
{
    const char *name = module && module->path ? base_name(module->path) : "";
    const char *suffix = g_strrstr(name, ".so");
    bool is_library = suffix && (suffix[strlen(".so")] == '.' || !suffix[strlen(".so")]);
    return g_strndup(name, is_library ? suffix - name : 0);
}

/* All the functions of one name. */
struct namesakes {
    const struct profile *profile;   /* The last to have one, */
    const char *home, *file;         /* and where. */
    bool homes_differ, files_differ; /* Within one profile. */
    bool lacks_a_file;
};

struct matcher {
    GStringChunk *names;
    GHashTable *builds;    /* For each build id, how many contenders have it. */
    GHashTable *namesakes; /* By name. */
};

/* Frees the text. */
static const char *intern(struct matcher *matcher, char *text)
{
    const char *kept = g_string_chunk_insert_const(matcher->names, text);
    g_free(text);
    return kept;
}

static void count_builds(struct matcher *matcher, const struct profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->modules->len; i++) {
        void *id = (void *)PROFILE_ROW(profile->modules, module, i)->build_id;
        if (id && g_hash_table_add(seen, id)) {
            int count = GPOINTER_TO_INT(g_hash_table_lookup(matcher->builds, id));
            g_hash_table_insert(matcher->builds, id, GINT_TO_POINTER(count + 1));
        }
    }
}

struct description {
    const char *name, *home, *file;
    const char *place; /* Of nameless code in a build that all contenders have. */
    bool is_inlined;
    bool is_gpu_work; /* A kernel often has the name of the function that it replaces. */
};

static struct description describe(struct matcher *matcher, const struct profile *profile,
                                   int32_t index, int32_t contenders)
{
    struct site site = site_of_function(profile, index);
    const struct function *function = site_function(profile, &site);
    const struct module *module = site_module(profile, &site);
    const char *home = intern(matcher, matching_home(module));
    struct description one = {
        .home = home,
        .file = site.file ? intern(matcher, g_strdup(base_name(site.file))) : NULL,
        .is_inlined = function->kind == FUNCTION_INLINED,
        .is_gpu_work = function->kind == FUNCTION_MARKER && *function->name != '[',
    };
    /* An offset means nothing in another build, so there all nameless code is one row. */
    if (function->kind != FUNCTION_UNNAMED || !module || !module->build_id) {
        one.name = intern(matcher, comparison_key(function->name));
    } else if (GPOINTER_TO_INT(g_hash_table_lookup(matcher->builds, module->build_id)) ==
               contenders) {
        one.name = intern(matcher, g_strdup(function->name));
        one.place =
            intern(matcher, g_strdup_printf("%s+%" PRIx64, module->build_id, function->addr));
    } else {
        const char *owner = *home                               ? home
                            : module->is_system && module->path ? base_name(module->path)
                                                                : "the program";
        one.name = intern(matcher, g_strdup_printf("[unnamed in %s]", owner));
    }
    return one;
}

static void meet(struct matcher *matcher, const struct profile *profile, struct description one)
{
    struct namesakes *all = g_hash_table_lookup(matcher->namesakes, one.name);
    if (!all) {
        all = g_new0(struct namesakes, 1);
        g_hash_table_insert(matcher->namesakes, (void *)one.name, all);
    }
    if (one.is_inlined || one.is_gpu_work)
        return;
    all->homes_differ |= all->profile == profile && all->home != one.home;
    all->files_differ |= all->profile == profile && all->file != one.file;
    all->lacks_a_file |= !one.file;
    all->profile = profile;
    all->home = one.home;
    all->file = one.file;
}

static struct match match_of(struct matcher *matcher, struct description one, const char *full_name)
{
    if (one.place)
        return (struct match){ one.place, one.name, false };
    const struct namesakes *all = g_hash_table_lookup(matcher->namesakes, one.name);
    char *key = g_strjoin(
        "/", one.is_gpu_work ? MEASURE_GPU : "", all->homes_differ ? one.home : "",
        all->files_differ && !all->lacks_a_file && one.file ? one.file : "", one.name, NULL);
    bool is_part = g_str_has_prefix(full_name, one.name) &&
                   strstr(full_name + strlen(one.name), ".part.") != NULL;
    return (struct match){ intern(matcher, key), one.name, is_part };
}

GPtrArray *matching_find(const struct contender *contenders, int32_t count, GStringChunk *names)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) namesakes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct matcher matcher = { names, builds, namesakes };
    for (int32_t side = 0; side < count; side++)
        count_builds(&matcher, contenders[side].profile);

    g_autoptr(GArray) descriptions = g_array_new(false, false, sizeof(struct description));
    for (int32_t side = 0; side < count; side++) {
        const struct profile *profile = contenders[side].profile;
        for (int32_t i = 0; i < (int32_t)profile->functions->len; i++) {
            struct description one = describe(&matcher, profile, i, count);
            g_array_append_val(descriptions, one);
            meet(&matcher, profile, one);
        }
    }

    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    for (int32_t side = 0, next = 0; side < count; side++) {
        const GArray *functions = contenders[side].profile->functions;
        struct match *matches = g_new(struct match, functions->len);
        for (guint i = 0; i < functions->len; i++)
            matches[i] = match_of(&matcher, *PROFILE_ROW(descriptions, description, next++),
                                  PROFILE_ROW(functions, function, i)->name);
        g_ptr_array_add(all, matches);
    }
    return all;
}
