#include "statics/runners.h"

#include "base/interner.h"

#include <inttypes.h>

struct runners {
    const struct profile *profile;
    const char **origins;  /* For each module of the profile, the audited file that it is. */
    GHashTable *matches;   /* Maps an audited file's path to its module_match. */
    GHashTable *functions; /* Maps a key_of to a list of indices into the profile's functions. */
    GArray **threads;      /* For each of those functions, the threads that ran it, or NULL. */
    GHashTable *answers;   /* The results of runners_of so far. */
    bool has_counts;       /* Every thread is counted, in the runs that count at all. */
};

/* Addresses are preferred, because either file may be stripped. */
static char *key_of(bool by_address, uint64_t addr, const char *name)
{
    return by_address ? g_strdup_printf("@%" PRIx64, addr) : g_strdup(name ? name : "");
}

static void index_function(struct runners *runners, char *key, guint index)
{
    g_autofree char *earlier = NULL;
    GSList *namesakes = NULL;
    g_hash_table_steal_extended(runners->functions, key, (void **)&earlier, (void **)&namesakes);
    g_hash_table_insert(runners->functions, key,
                        g_slist_prepend(namesakes, GUINT_TO_POINTER(index)));
}

static void index_functions(struct runners *runners)
{
    const GArray *functions = runners->profile->functions;
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = PROFILE_ROW(functions, function, i);
        if (function->kind == FUNCTION_INLINED)
            continue;
        const char *name = function->symbol ? function->symbol : function->name;
        if (name)
            index_function(runners, key_of(false, 0, name), i);
        if (function->module != PROFILE_NONE)
            index_function(runners, key_of(true, function->addr, NULL), i);
        runners->threads[i] = g_array_new(false, false, sizeof(int32_t));
    }
}

static void add_runner(struct runners *runners, int32_t function, int32_t thread)
{
    GArray *threads = function != PROFILE_NONE ? runners->threads[function] : NULL;
    if (threads && thread != PROFILE_NONE &&
        (threads->len == 0 || g_array_index(threads, int32_t, threads->len - 1) != thread))
        g_array_append_val(threads, thread);
}

/* The stack of an OpenMP worker continues, above the region's body, with that of the thread which
 * started the region. The worker ran only the frames up to the body. If the stack has no body, only
 * its innermost function is sure to be the worker's. */
static void add_worker_frames(struct runners *runners, const struct cost *cost, const bool *is_body)
{
    const GArray *nodes = runners->profile->nodes;
    int32_t last = PROFILE_NONE;
    for (int32_t at = cost->node; at != PROFILE_NONE; at = PROFILE_ROW(nodes, node, at)->parent) {
        int32_t function = PROFILE_ROW(nodes, node, at)->function;
        if (is_body[function] || (last == PROFILE_NONE && runners->threads[function]))
            last = at;
        if (is_body[function])
            break;
    }
    for (int32_t at = cost->node; last != PROFILE_NONE; at = PROFILE_ROW(nodes, node, at)->parent) {
        add_runner(runners, PROFILE_ROW(nodes, node, at)->function, cost->thread);
        if (at == last)
            break;
    }
}

static void read_counts_and_samples(struct runners *runners)
{
    const struct profile *profile = runners->profile;
    for (guint i = 0; i < profile->counts->len; i++) {
        const struct count *count = PROFILE_ROW(profile->counts, count, i);
        if (count->calls > 0)
            add_runner(runners, count->function, count->thread);
    }
    g_autofree bool *is_body = g_new0(bool, profile->functions->len);
    g_autofree bool *is_worker = g_new0(bool, profile->threads->len);
    for (guint i = 0; i < profile->region_times->len; i++) {
        const struct region_time *part = PROFILE_ROW(profile->region_times, region_time, i);
        is_body[part->function] = true;
        is_worker[part->thread] |= part->calls > part->starts;
    }
    struct interner climbed = { 0 };
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        if (cost->thread != PROFILE_NONE && is_worker[cost->thread]) {
            add_worker_frames(runners, cost, is_body);
            continue;
        }
        for (int32_t at = cost->node; at != PROFILE_NONE;) {
            uint32_t count = climbed.count;
            if (interner_add(&climbed, interner_pair(cost->thread, at)) != count)
                break;
            const struct node *node = PROFILE_ROW(profile->nodes, node, at);
            add_runner(runners, node->function, cost->thread);
            at = node->parent;
        }
    }
    interner_clear(&climbed);
}

static bool are_threads_counted(const struct profile *profile)
{
    bool has_any = false;
    for (guint i = 0; i < profile->threads->len; i++) {
        const struct thread *thread = PROFILE_ROW(profile->threads, thread, i);
        int32_t run = PROFILE_ROW(profile->processes, process, thread->process)->run;
        if (!PROFILE_ROW(profile->runs, run, run)->gives_counts)
            continue;
        if (!thread->counted)
            return false;
        has_any = true;
    }
    return has_any;
}

static void free_answer(void *answer)
{
    g_array_unref(((struct function_runners *)answer)->threads);
    g_free(answer);
}

struct runners *runners_new(const struct profile *profile)
{
    struct runners *runners = g_new(struct runners, 1);
    *runners = (struct runners){
        .profile = profile,
        .origins = g_new0(const char *, profile->modules->len),
        .matches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .functions =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_slist_free),
        .threads = g_new0(GArray *, profile->functions->len),
        .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_answer),
        .has_counts = are_threads_counted(profile),
    };
    index_functions(runners);
    read_counts_and_samples(runners);
    return runners;
}

void runners_free(struct runners *runners)
{
    for (guint i = 0; i < runners->profile->functions->len; i++)
        g_clear_pointer(&runners->threads[i], g_array_unref);
    g_free(runners->threads);
    g_free(runners->origins);
    g_hash_table_unref(runners->matches);
    g_hash_table_unref(runners->functions);
    g_hash_table_unref(runners->answers);
    g_free(runners);
}

static bool has_file_name(const struct module *module, const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *theirs = module->path ? g_path_get_basename(module->path) : NULL;
    g_autofree char *ours = g_path_get_basename(resolved ? resolved : path);
    return g_strcmp0(theirs, ours) == 0;
}

static bool has_build_id(const struct module *module, const char *build_id)
{
    return module->build_id && g_strcmp0(module->build_id, build_id) == 0;
}

bool module_is_file(const struct module *module, const char *path, const char *build_id)
{
    return has_build_id(module, build_id) || has_file_name(module, path);
}

enum module_match runners_add_module(struct runners *runners, const char *path,
                                     const char *build_id)
{
    const GArray *modules = runners->profile->modules;
    char *origin = g_utf8_make_valid(path, -1); /* As the audit stores it. */
    enum module_match best = MATCH_ABSENT;
    for (int by_name = 0; by_name < 2 && best == MATCH_ABSENT; by_name++) {
        for (guint i = 0; i < modules->len; i++) {
            const struct module *module = PROFILE_ROW(modules, module, i);
            if (by_name ? !has_file_name(module, path) : !has_build_id(module, build_id))
                continue;
            if (by_name && runners->origins[i])
                continue;
            runners->origins[i] = g_intern_string(origin);
            best = !by_name           ? MATCH_BY_ADDRESS
                   : module->build_id ? MATCH_OTHER_BUILD
                                      : MATCH_BY_NAME;
        }
    }
    g_hash_table_insert(runners->matches, origin, GINT_TO_POINTER(best));
    return best;
}

/* In a counted module, a function without a row never ran: one that could not be counted would
 * have a row. Without an origin, all the program's own modules must be counted, and have names. */
static bool is_module_counted(const struct runners *runners, const char *origin, bool needs_names)
{
    bool has_any = false;
    for (guint i = 0; i < runners->profile->modules->len; i++) {
        const struct module *module = PROFILE_ROW(runners->profile->modules, module, i);
        if (origin ? g_strcmp0(runners->origins[i], origin) != 0
                   : module->is_system || !module->path || *module->path != '/')
            continue;
        if (module->counted_functions <= 0 || (needs_names && module->is_stripped))
            return false;
        has_any = true;
    }
    return has_any;
}

static int compare_threads(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

static void sort_unique(GArray *threads)
{
    g_array_sort(threads, compare_threads);
    int32_t *all = (int32_t *)threads->data;
    guint kept = 0;
    for (guint i = 0; i < threads->len; i++)
        if (kept == 0 || all[kept - 1] != all[i])
            all[kept++] = all[i];
    g_array_set_size(threads, kept);
}

static struct function_runners look_up(const struct runners *runners, const char *origin,
                                       enum module_match match, const char *key)
{
    struct function_runners answer = { .threads = g_array_new(false, false, sizeof(int32_t)),
                                       .match = match };
    bool is_counted = true;
    for (const GSList *each = g_hash_table_lookup(runners->functions, key); each;
         each = each->next) {
        guint index = GPOINTER_TO_UINT(each->data);
        const struct function *function = PROFILE_ROW(runners->profile->functions, function, index);
        if (match != MATCH_ANYWHERE && function->module != PROFILE_NONE &&
            g_strcmp0(runners->origins[function->module], origin) != 0)
            continue;
        answer.is_in_profile = true;
        is_counted &= function->counted;
        g_array_append_vals(answer.threads, runners->threads[index]->data,
                            runners->threads[index]->len);
    }
    sort_unique(answer.threads);
    /* Another build may have inlined the function, and so have run it without calling it. */
    if (match == MATCH_ABSENT || match == MATCH_OTHER_BUILD || !runners->has_counts)
        return answer;
    answer.is_complete = answer.is_in_profile
                             ? is_counted
                             : is_module_counted(runners, match == MATCH_ANYWHERE ? NULL : origin,
                                                 match != MATCH_BY_ADDRESS);
    answer.is_exact = answer.is_complete && (answer.is_in_profile || match == MATCH_BY_ADDRESS);
    return answer;
}

const struct function_runners *runners_of(struct runners *runners, struct function_ref function)
{
    g_autofree char *origin = g_utf8_make_valid(function.origin ? function.origin : "", -1);
    enum module_match match = GPOINTER_TO_INT(g_hash_table_lookup(runners->matches, origin));
    g_autofree char *key = key_of(match == MATCH_BY_ADDRESS, function.addr, function.symbol);
    g_autofree char *question = g_strconcat(key, " in ", origin, NULL);
    struct function_runners *answer = g_hash_table_lookup(runners->answers, question);
    if (!answer) {
        answer = g_new(struct function_runners, 1);
        *answer = look_up(runners, origin, match, key);
        g_hash_table_insert(runners->answers, g_steal_pointer(&question), answer);
    }
    return answer;
}

bool runners_ran_only(const struct runners *runners, GHashTable *symbols)
{
    static const char *const startup[] = { "_start",
                                           "_init",
                                           "_fini",
                                           "frame_dummy",
                                           "register_tm_clones",
                                           "deregister_tm_clones",
                                           "__do_global_dtors_aux",
                                           "__libc_csu_init",
                                           NULL };
    const struct profile *profile = runners->profile;
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct function *function = PROFILE_ROW(profile->functions, function, i);
        const char *symbol = function->symbol ? function->symbol : "";
        if (runners->threads[i] && runners->threads[i]->len > 0 &&
            function->module != PROFILE_NONE &&
            !PROFILE_ROW(profile->modules, module, function->module)->is_system &&
            !g_hash_table_contains(symbols, symbol) && !g_strv_contains(startup, symbol) &&
            !g_str_has_suffix(symbol, "@plt") && !g_str_has_prefix(symbol, ".plt"))
            return false;
    }
    return true;
}

bool runners_include(const struct function_runners *runners, int32_t thread)
{
    return g_array_binary_search(runners->threads, &thread, compare_threads, NULL);
}

static int32_t process_of(const struct runners *runners, const GArray *threads, guint index)
{
    int32_t thread = g_array_index(threads, int32_t, index);
    return PROFILE_ROW(runners->profile->threads, thread, thread)->process;
}

int runners_count_in_process(const struct runners *runners, const GArray *threads)
{
    g_autoptr(GArray) unique = g_array_copy((GArray *)threads);
    g_autofree int *counts = g_new0(int, runners->profile->processes->len);
    sort_unique(unique);
    int most = 0;
    for (guint i = 0; i < unique->len; i++) {
        int count = ++counts[process_of(runners, unique, i)];
        most = MAX(most, count);
    }
    return most;
}

bool *runners_find_companions(const struct runners *runners, const bool *is_given)
{
    const struct profile *profile = runners->profile;
    struct interner pairs = { 0 }; /* Each module with each process that ran it. */
    for (guint i = 0; i < profile->functions->len; i++) {
        int32_t module = PROFILE_ROW(profile->functions, function, i)->module;
        const GArray *threads = runners->threads[i];
        for (guint j = 0; module != PROFILE_NONE && threads && j < threads->len; j++)
            interner_add(&pairs, interner_pair(module, process_of(runners, threads, j)));
    }
    g_autofree bool *ran_given = g_new0(bool, profile->processes->len);
    g_autofree bool *has_run = g_new0(bool, profile->modules->len);
    bool *is_companion = g_new0(bool, profile->modules->len);
    for (uint32_t i = 0; i < pairs.count; i++)
        ran_given[(uint32_t)pairs.keys[i]] |= is_given[pairs.keys[i] >> 32];
    for (uint32_t i = 0; i < pairs.count; i++) {
        has_run[pairs.keys[i] >> 32] = true;
        is_companion[pairs.keys[i] >> 32] |= ran_given[(uint32_t)pairs.keys[i]];
    }
    for (guint i = 0; i < profile->modules->len; i++)
        is_companion[i] |= !has_run[i];
    interner_clear(&pairs);
    return is_companion;
}
