#include "patch/intercept.h"

#include "binary/cache/cache_file.h"
#include "binary/cache/cache_key.h"
#include "patch/plan_builder.h"

/* In a cache file, these arrays follow those of the plan. */
enum { PART_KEPT = PLAN_PARTS, PART_TAKEN_ENTRIES, PART_FLAGS, PARTS };

struct flags {
    bool may_set_actions, has_missed, missed_may_set_actions;
};

static struct intercepts *intercepts_new(void)
{
    struct intercepts *intercepts = g_new(struct intercepts, 1);
    *intercepts = (struct intercepts){
        .plan = plan_builder_new(),
        .kept = g_array_new(false, false, sizeof(struct kept_code)),
        .taken_entries = g_array_new(false, false, sizeof(uint64_t)),
    };
    return intercepts;
}

static void list_parts(const struct intercepts *intercepts, GArray *flags, GArray **parts)
{
    for (int i = 0; i < PLAN_PARTS; i++)
        parts[i] = intercepts->plan->parts[i];
    parts[PART_KEPT] = intercepts->kept;
    parts[PART_TAKEN_ENTRIES] = intercepts->taken_entries;
    parts[PART_FLAGS] = flags;
}

static void store(const char *path, const struct intercepts *intercepts)
{
    g_autoptr(GArray) flags = g_array_new(false, false, sizeof(struct flags));
    g_array_append_vals(flags,
                        &(struct flags){ intercepts->may_set_actions, intercepts->has_missed,
                                         intercepts->missed_may_set_actions },
                        1);
    GArray *parts[PARTS];
    list_parts(intercepts, flags, parts);
    cache_store_arrays(path, parts, PARTS);
}

static struct intercepts *load(const char *path)
{
    g_autoptr(CacheFile) file = cache_file_open(path);
    g_autoptr(GArray) flags = g_array_new(false, false, sizeof(struct flags));
    struct intercepts *intercepts = intercepts_new();
    GArray *parts[PARTS], views[PARTS];
    list_parts(intercepts, flags, parts);
    bool fits = file && cache_file_view_arrays(file, parts, PARTS, views);
    for (int i = 0; fits && i < PARTS; i++)
        g_array_append_vals(parts[i], views[i].data, views[i].len);
    if (flags->len != 1 || !plan_builder_is_sound(intercepts->plan)) {
        intercepts_free(intercepts);
        return NULL;
    }
    struct flags found = g_array_index(flags, struct flags, 0);
    intercepts->may_set_actions = found.may_set_actions;
    intercepts->has_missed = found.has_missed;
    intercepts->missed_may_set_actions = found.missed_may_set_actions;
    return intercepts;
}

/* Planning reads all of the code, so the result for a large module is cached. */
struct intercepts *intercepts_plan(struct binary *binary, enum intercept_scope scope)
{
    g_autofree char *path =
        cache_key_path_for(binary, scope == INTERCEPT_ALL ? ".syscalls" : ".signals");
    struct intercepts *intercepts = path ? load(path) : NULL;
    if (intercepts)
        return intercepts;
    intercepts = intercepts_new();
    machine_intercept(intercepts, binary, scope);
    plan_builder_finish(intercepts->plan);
    if (path)
        store(path, intercepts);
    return intercepts;
}

/* Every recording needs this plan for libc, so it is cached however small the module is. */
struct intercepts *intercepts_plan_syscall_counters(struct binary *binary, const GArray *kept)
{
    const char *folder = binary_cache_folder(binary);
    g_autoptr(GChecksum) key = folder ? cache_key_new() : NULL;
    g_autofree char *path = NULL;
    if (key) {
        cache_key_add_binary(key, binary);
        cache_key_add_bytes(key, kept->data, kept->len * sizeof(struct kept_code));
        path = cache_key_path(key, folder, ".syscalls");
    }
    struct intercepts *intercepts = path ? load(path) : NULL;
    if (intercepts)
        return intercepts;
    intercepts = intercepts_new();
    machine_count_syscalls(intercepts, binary, kept);
    plan_builder_finish(intercepts->plan);
    if (path)
        store(path, intercepts);
    return intercepts;
}

void intercepts_free(struct intercepts *intercepts)
{
    if (!intercepts)
        return;
    plan_free(intercepts->plan);
    g_array_unref(intercepts->kept);
    g_array_unref(intercepts->taken_entries);
    g_free(intercepts);
}
