#include "statics/suspects.h"

#include "base/fail.h"
#include "base/index.h"

enum module_match { MATCH_NONE, MATCH_BY_NAME, MATCH_BY_ADDRESS };

struct evidence {
    const struct profile *profile;
    const char **origins; /* For each module, the audited file that it is, or NULL for any. */
    uint8_t *matches;
    GHashTable *functions; /* From a symbol, or else a name, to a list of functions' indices. */
    GArray **runners;      /* For each function, the threads that are known to have run it. */
    bool has_counts;       /* Of every thread, in the runs that have any. */
    int *tallies;          /* Scratch, for each process. */
    bool *is_tallied;      /* And for each thread. */
};

static bool is_same_file_name(const char *a, const char *b)
{
    g_autofree char *resolved = realpath(b, NULL);
    g_autofree char *name_a = g_path_get_basename(a);
    g_autofree char *name_b = g_path_get_basename(resolved ? resolved : b);
    return g_str_equal(name_a, name_b);
}

static bool match_module(struct evidence *evidence, const struct audited_module *audited,
                         struct audit *audit)
{
    const GArray *modules = evidence->profile->modules;
    for (enum module_match match = MATCH_BY_ADDRESS; match > MATCH_NONE; match--) {
        bool is_found = false;
        for (guint i = 0; i < modules->len; i++) {
            const struct module *module = PROFILE_ROW(modules, module, i);
            if (match == MATCH_BY_ADDRESS
                    ? !module->build_id || g_strcmp0(module->build_id, audited->build_id) != 0
                    : !module->path || !is_same_file_name(module->path, audited->path))
                continue;
            if (match == MATCH_BY_NAME && module->build_id)
                audit_note(audit,
                           "The profile is of another build of %s, so its functions were "
                           "matched by name.",
                           audited->path);
            evidence->matches[i] = match;
            evidence->origins[i] = audit_string(audit, audited->path);
            is_found = true;
        }
        if (is_found)
            return true;
    }
    return false;
}

static void index_functions(struct evidence *evidence)
{
    const GArray *functions = evidence->profile->functions;
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = PROFILE_ROW(functions, function, i);
        const char *key = function->symbol ? function->symbol : function->name;
        if (!key || function->kind == FUNCTION_INLINED ||
            (function->module != PROFILE_NONE && !evidence->matches[function->module]))
            continue;
        GSList *namesakes = NULL;
        g_hash_table_steal_extended(evidence->functions, key, NULL, (void **)&namesakes);
        g_hash_table_insert(evidence->functions, (void *)key,
                            g_slist_prepend(namesakes, GUINT_TO_POINTER(i)));
        evidence->runners[i] = g_array_new(false, false, sizeof(int32_t));
    }
}

static void add_runner(struct evidence *evidence, int32_t function, int32_t thread)
{
    GArray *runners = function != PROFILE_NONE ? evidence->runners[function] : NULL;
    if (runners && thread != PROFILE_NONE &&
        (runners->len == 0 || g_array_index(runners, int32_t, runners->len - 1) != thread))
        g_array_append_val(runners, thread);
}

static void read_runners(struct evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    for (guint i = 0; i < profile->counts->len; i++) {
        const struct count *count = PROFILE_ROW(profile->counts, count, i);
        if (count->calls > 0)
            add_runner(evidence, count->function, count->thread);
    }
    struct index climbed = { 0 };
    for (guint i = 0; i < profile->costs->len; i++) {
        const struct cost *cost = PROFILE_ROW(profile->costs, cost, i);
        for (int32_t at = cost->node; at != PROFILE_NONE;) {
            uint32_t count = climbed.count;
            if (index_add(&climbed, index_pair(cost->thread, at)) != count)
                break;
            const struct node *node = PROFILE_ROW(profile->nodes, node, at);
            add_runner(evidence, node->function, cost->thread);
            at = node->parent;
        }
    }
    index_clear(&climbed);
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

/* A function without a row never ran, if its module is counted: a refused one would have a row. */
static bool is_module_counted(const struct evidence *evidence, const char *origin)
{
    for (guint i = 0; i < evidence->profile->modules->len; i++)
        if (origin && evidence->origins[i] == origin)
            return evidence->matches[i] == MATCH_BY_ADDRESS &&
                   PROFILE_ROW(evidence->profile->modules, module, i)->counted_functions > 0;
    return false;
}

static bool is_writers_function(const struct evidence *evidence, const struct function *function,
                                const struct audit_writer *writer)
{
    if (function->module == PROFILE_NONE || !evidence->origins[function->module])
        return true;
    return evidence->origins[function->module] == writer->origin &&
           (evidence->matches[function->module] == MATCH_BY_NAME ||
            (uint64_t)function->addr == writer->addr);
}

/* Appends the threads that ran a writer, and returns whether there can be no others. */
static bool add_threads(const struct evidence *evidence, const struct audit_writer *writer,
                        GArray *threads)
{
    const char *name = writer->host ? writer->host : writer->name;
    const GSList *each =
        g_hash_table_lookup(evidence->functions, writer->symbol ? writer->symbol : name);
    bool has_row = false, is_counted = true;
    for (; each; each = each->next) {
        guint index = GPOINTER_TO_UINT(each->data);
        const struct function *function =
            PROFILE_ROW(evidence->profile->functions, function, index);
        if (!is_writers_function(evidence, function, writer))
            continue;
        has_row = true;
        is_counted &= function->counted;
        g_array_append_vals(threads, evidence->runners[index]->data, evidence->runners[index]->len);
    }
    return evidence->has_counts &&
           (has_row ? is_counted : is_module_counted(evidence, writer->origin));
}

struct tally {
    GArray *threads;
    bool may_be_more;
};

static void tally_writer(const struct evidence *evidence, const struct audit_writer *writer,
                         struct tally *tally)
{
    if (!tally->threads)
        tally->threads = g_array_new(false, false, sizeof(int32_t));
    tally->may_be_more |= !add_threads(evidence, writer, tally->threads);
}

/* The most that belong to one process. Frees the tally. */
static struct audit_threads total_of(struct evidence *evidence, struct tally tally)
{
    g_autoptr(GArray) threads = tally.threads;
    int most = 0;
    for (int pass = 0; threads && pass < 2; pass++) { /* The second clears the scratch. */
        for (guint i = 0; i < threads->len; i++) {
            int32_t thread = g_array_index(threads, int32_t, i);
            int *count =
                &evidence
                     ->tallies[PROFILE_ROW(evidence->profile->threads, thread, thread)->process];
            *count = pass ? 0 : *count + !evidence->is_tallied[thread];
            evidence->is_tallied[thread] = !pass;
            most = MAX(most, *count);
        }
    }
    return (struct audit_threads){ most == 0 && tally.may_be_more ? AUDIT_UNKNOWN : most,
                                   most > 0 && tally.may_be_more };
}

static void judge(struct evidence *evidence, struct audit_entry *entry)
{
    bool is_written = audit_concern(entry) >= CONCERN_PROTECTED;
    struct tally all = { 0 }, unprotected = { 0 };
    for (guint i = 0; i < entry->writers->len; i++) {
        struct audit_writer *writer = audit_writer(entry, i);
        struct tally own = { 0 };
        tally_writer(evidence, writer, &own);
        writer->threads = total_of(evidence, own);
        if (!is_written || (!writer->only_takes_address && !writer->is_startup))
            tally_writer(evidence, writer, &all);
        if (audit_is_unprotected(writer))
            tally_writer(evidence, writer, &unprotected);
    }
    entry->threads = total_of(evidence, all);
    entry->unprotected_threads = total_of(evidence, unprotected);
    entry->is_suspect = entry->class == AUDIT_MUTABLE && entry->unprotected_threads.count > 1;
}

static void judge_all(struct evidence *evidence, struct audit *audit)
{
    index_functions(evidence);
    read_runners(evidence);
    bool has_doubt = false;
    for (guint i = 0; i < audit->entries->len; i++) {
        struct audit_entry *entry = audit->entries->pdata[i];
        if (entry->has_unknown_writers)
            continue;
        judge(evidence, entry);
        has_doubt |= !entry->is_toolchains &&
                     (entry->threads.count == AUDIT_UNKNOWN || entry->threads.may_be_more);
    }
    if (has_doubt)
        audit_note(audit, "The profile has no call counts for some writers, so only samples show "
                          "who ran those, and suspects may be missed. 'tare run --count-in GLOB' "
                          "counts more modules.");
    for (guint i = 0; i < evidence->profile->functions->len; i++)
        g_clear_pointer(&evidence->runners[i], g_array_unref);
}

bool suspects_find(struct audit *audit, const struct profile *profile, const GArray *modules,
                   GError **err)
{
    g_autofree const char **origins = g_new0(const char *, profile->modules->len);
    g_autofree uint8_t *matches = g_malloc0(profile->modules->len);
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
    g_autofree GArray **runners = g_new0(GArray *, profile->functions->len);
    g_autofree int *tallies = g_new0(int, profile->processes->len);
    g_autofree bool *is_tallied = g_new0(bool, profile->threads->len);
    struct evidence evidence = { profile,   origins,   matches,
                                 functions, runners,   are_threads_counted(profile),
                                 tallies,   is_tallied };
    bool is_by_name = modules->len == 0 || profile->modules->len == 0;
    for (guint i = 0; is_by_name && i < profile->modules->len; i++)
        matches[i] = MATCH_BY_NAME;
    bool has_any = is_by_name;
    for (guint i = 0; !is_by_name && i < modules->len; i++)
        has_any |=
            match_module(&evidence, &g_array_index(modules, struct audited_module, i), audit);
    if (!has_any)
        return fail(err, "%s is not among the modules of that profile",
                    g_array_index(modules, struct audited_module, 0).path);
    judge_all(&evidence, audit);
    audit->has_profile = true;
    return true;
}
