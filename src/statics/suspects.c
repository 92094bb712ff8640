#include "statics/suspects.h"

#include "base/fail.h"
#include "base/index.h"

#include <inttypes.h>

/* How the functions of an audited file are found in the profile. */
enum match {
    MATCH_ANYWHERE, /* By name, in any module: objects and JVM code have none of their own. */
    MATCH_ABSENT,
    MATCH_OTHER_BUILD,
    MATCH_BY_NAME,
    MATCH_BY_ADDRESS,
};

struct evidence {
    const struct profile *profile;
    const char **origins;  /* For each module, the audited file that it is, or NULL. */
    GHashTable *matches;   /* From an audited program or library. */
    GHashTable *functions; /* From a symbol, name or address to a list of functions' indices. */
    GArray **runners;      /* For each function, the threads that are known to have run it. */
    bool has_counts;       /* Of every thread, in the runs that have any. */
    int *tallies;          /* Scratch, for each process. */
    bool *is_tallied;      /* And for each thread. */
    bool has_found_any;    /* Of the writers. */
    bool lacks_counts, lacks_jvm_counts;
};

static bool is_same_file_name(const char *a, const char *b)
{
    g_autofree char *resolved = realpath(b, NULL);
    g_autofree char *name_a = g_path_get_basename(a);
    g_autofree char *name_b = g_path_get_basename(resolved ? resolved : b);
    return g_str_equal(name_a, name_b);
}

static enum match match_module(struct evidence *evidence, const struct audited_module *audited)
{
    const GArray *modules = evidence->profile->modules;
    enum match best = MATCH_ABSENT;
    for (int by_name = 0; by_name < 2 && best == MATCH_ABSENT; by_name++) {
        for (guint i = 0; i < modules->len; i++) {
            const struct module *module = PROFILE_ROW(modules, module, i);
            if (by_name ? !module->path || !is_same_file_name(module->path, audited->path)
                        : !module->build_id || g_strcmp0(module->build_id, audited->build_id) != 0)
                continue;
            evidence->origins[i] = audited->path;
            best = !by_name           ? MATCH_BY_ADDRESS
                   : module->build_id ? MATCH_OTHER_BUILD
                                      : MATCH_BY_NAME;
        }
    }
    return best;
}

static enum match match_of(const struct evidence *evidence, const char *origin)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(evidence->matches, origin));
}

/* Either side may be stripped, and then the two share no names. */
static char *key_of(enum match match, uint64_t addr, const char *name)
{
    return match == MATCH_BY_ADDRESS ? g_strdup_printf("@%" PRIx64, addr) : g_strdup(name);
}

static void index_function(struct evidence *evidence, char *key, guint index)
{
    g_autofree char *earlier = NULL;
    GSList *namesakes = NULL;
    g_hash_table_steal_extended(evidence->functions, key, (void **)&earlier, (void **)&namesakes);
    g_hash_table_insert(evidence->functions, key,
                        g_slist_prepend(namesakes, GUINT_TO_POINTER(index)));
}

static void index_functions(struct evidence *evidence)
{
    const GArray *functions = evidence->profile->functions;
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = PROFILE_ROW(functions, function, i);
        if (function->kind == FUNCTION_INLINED)
            continue;
        const char *name = function->symbol ? function->symbol : function->name;
        if (name)
            index_function(evidence, g_strdup(name), i);
        if (function->module != PROFILE_NONE &&
            match_of(evidence, evidence->origins[function->module]) == MATCH_BY_ADDRESS)
            index_function(evidence, key_of(MATCH_BY_ADDRESS, function->addr, NULL), i);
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
        if (evidence->origins[i] == origin)
            return PROFILE_ROW(evidence->profile->modules, module, i)->counted_functions > 0;
    return false;
}

/* Appends the threads that ran a writer, and returns whether there can be no others. */
static bool add_threads(struct evidence *evidence, const struct audit_writer *writer,
                        GArray *threads)
{
    enum match match = match_of(evidence, writer->origin);
    const char *name = writer->host ? writer->host : writer->name;
    g_autofree char *key = key_of(match, writer->addr, writer->symbol ? writer->symbol : name);
    bool has_row = false, is_counted = true;
    for (const GSList *each = g_hash_table_lookup(evidence->functions, key); each;
         each = each->next) {
        guint index = GPOINTER_TO_UINT(each->data);
        const struct function *function =
            PROFILE_ROW(evidence->profile->functions, function, index);
        if (match != MATCH_ANYWHERE && function->module != PROFILE_NONE &&
            evidence->origins[function->module] != writer->origin)
            continue;
        has_row = true;
        is_counted &= function->counted;
        g_array_append_vals(threads, evidence->runners[index]->data, evidence->runners[index]->len);
    }
    evidence->has_found_any |= has_row || match == MATCH_BY_ADDRESS;
    /* Another build may have inlined the function, and so have run it without calling it. */
    if (match == MATCH_ABSENT || match == MATCH_OTHER_BUILD)
        return false;
    if (!has_row)
        is_counted = match == MATCH_BY_ADDRESS && is_module_counted(evidence, writer->origin);
    is_counted &= evidence->has_counts;
    *(writer->is_jvm ? &evidence->lacks_jvm_counts : &evidence->lacks_counts) |= !is_counted;
    return is_counted;
}

struct tally {
    GArray *threads;
    bool may_be_more;
};

static void tally_writer(struct evidence *evidence, const struct audit_writer *writer,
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

static void note_doubts(const struct evidence *evidence, struct audit *audit)
{
    if (evidence->lacks_counts && !evidence->has_found_any)
        audit_note(audit, "The profile names none of the writers. It may be of another program.");
    if (evidence->lacks_counts)
        audit_note(audit, "The profile has no call counts for some writers, so only samples show "
                          "who ran those, and suspects may be missed. 'tare run --count-in GLOB' "
                          "counts more modules.");
    if (evidence->lacks_jvm_counts)
        audit_note(audit, "Only samples show who ran a JVM method, so one that is brief, "
                          "interpreted or inlined is missed. They name it only if java is run with "
                          "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit; add -XX:-Inline "
                          "to see more.");
}

static void judge_all(struct evidence *evidence, struct audit *audit)
{
    index_functions(evidence);
    read_runners(evidence);
    for (guint i = 0; i < audit->entries->len; i++) {
        struct audit_entry *entry = audit->entries->pdata[i];
        if (!entry->has_unknown_writers)
            judge(evidence, entry);
        struct audit_threads threads = entry->unprotected_threads;
        audit->may_miss_suspects |= entry->class == AUDIT_MUTABLE &&
                                    (threads.count == AUDIT_UNKNOWN || threads.may_be_more);
    }
    note_doubts(evidence, audit);
    for (guint i = 0; i < evidence->profile->functions->len; i++)
        g_clear_pointer(&evidence->runners[i], g_array_unref);
}

/* Returns whether the profile has any of them. */
static bool match_modules(struct evidence *evidence, const GArray *modules, struct audit *audit)
{
    bool has_any = false;
    for (guint i = 0; i < modules->len; i++) {
        const struct audited_module *audited = &g_array_index(modules, struct audited_module, i);
        enum match match = match_module(evidence, audited);
        g_hash_table_insert(evidence->matches, (void *)audited->path, GINT_TO_POINTER(match));
        has_any |= match != MATCH_ABSENT;
        if (match == MATCH_ABSENT)
            audit_note(audit, "%s is not among the modules of the profile.", audited->path);
        else if (match == MATCH_OTHER_BUILD)
            audit_note(audit,
                       "The profile is of another build of %s, so its functions were matched by "
                       "name, and more threads may have run them.",
                       audited->path);
    }
    return has_any;
}

bool suspects_find(struct audit *audit, const struct profile *profile, const GArray *modules,
                   GError **err)
{
    g_autofree const char **origins = g_new0(const char *, profile->modules->len);
    g_autoptr(GHashTable) matches = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_slist_free);
    g_autofree GArray **runners = g_new0(GArray *, profile->functions->len);
    g_autofree int *tallies = g_new0(int, profile->processes->len);
    g_autofree bool *is_tallied = g_new0(bool, profile->threads->len);
    struct evidence evidence = {
        .profile = profile,
        .origins = origins,
        .matches = matches,
        .functions = functions,
        .runners = runners,
        .has_counts = are_threads_counted(profile),
        .tallies = tallies,
        .is_tallied = is_tallied,
    };
    if (modules->len > 0 && profile->modules->len > 0 && !match_modules(&evidence, modules, audit))
        return fail(err, "%s is not among the modules of that profile",
                    g_array_index(modules, struct audited_module, 0).path);
    judge_all(&evidence, audit);
    audit->has_profile = true;
    return true;
}
