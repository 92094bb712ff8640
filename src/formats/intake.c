#include "formats/intake.h"

#include "base/fail.h"
#include "base/index.h"
#include "formats/metrics_note.h"
#include "formats/qualified_names.h"

#include <math.h>

static const double MOST_CALLS = 0x1p53;

struct intake {
    struct profile *profile;
    GHashTable *rows; /* By a letter for the table and the row's texts. Each is its index plus 1. */
    GString *key;
    struct index files, lines, steps, nodes, accounts, costs;
    int32_t preferred;
};

struct intake *intake_new(const char *origin)
{
    struct intake *intake = g_new(struct intake, 1);
    *intake = (struct intake){ profile_new(),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               g_string_new(NULL), .preferred = PROFILE_NONE };
    profile_add(intake->profile->runs,
                &(struct run){ .origin = profile_text(intake->profile, origin),
                               .rank_count = PROFILE_NONE,
                               .started_unix_s = NAN,
                               .exit_status = PROFILE_NONE,
                               .wall_s = NAN,
                               .user_s = NAN,
                               .system_s = NAN,
                               .peak_bytes = PROFILE_NONE,
                               .lost_samples = PROFILE_NONE,
                               .cut_stacks = PROFILE_NONE,
                               .overhead_s = NAN,
                               .count_cost_s = NAN,
                               .clock_cost_s = NAN,
                               .gives_counts = true,
                               .gives_times = true });
    return intake;
}

void intake_free(struct intake *intake)
{
    struct index *indexes[] = { &intake->files, &intake->lines,    &intake->steps,
                                &intake->nodes, &intake->accounts, &intake->costs };
    for (size_t i = 0; i < G_N_ELEMENTS(indexes); i++)
        index_clear(indexes[i]);
    g_hash_table_unref(intake->rows);
    g_string_free(intake->key, true);
    profile_free(intake->profile);
    g_free(intake);
}

struct profile *intake_profile(struct intake *intake)
{
    return intake->profile;
}

struct run *intake_run(struct intake *intake)
{
    return PROFILE_ROW(intake->profile->runs, run, 0);
}

static int32_t find_row(struct intake *intake, char letter, const char *first, const char *second)
{
    GString *key = g_string_append_c(g_string_truncate(intake->key, 0), letter);
    g_string_append(g_string_append_c(g_string_append(key, first), '\n'), second ? second : "");
    return GPOINTER_TO_INT(g_hash_table_lookup(intake->rows, key->str)) - 1;
}

/* The row that has these texts. If it is new, the caller appends it. */
static bool is_new(struct intake *intake, char letter, const char *first, const char *second,
                   const GArray *table, int32_t *row)
{
    *row = find_row(intake, letter, first, second);
    if (*row != PROFILE_NONE)
        return false;
    *row = (int32_t)table->len;
    return g_hash_table_insert(intake->rows, g_strdup(intake->key->str), GINT_TO_POINTER(*row + 1));
}

void intake_note(struct intake *intake, const char *topic, const char *format, ...)
{
    struct profile *profile = intake->profile;
    if (!is_new(intake, 'n', topic, NULL, profile->notes, &(int32_t){ 0 }))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    profile_add(profile->notes,
                &(struct note){ profile_text(profile, topic), profile_text(profile, text) });
}

void intake_note_gap(struct intake *intake, int64_t line)
{
    intake_note(intake, "gap", "Rows were left out of the text at line %" G_GINT64_FORMAT ".",
                line);
}

int32_t intake_measure(struct intake *intake, const char *name, const char *unit)
{
    struct profile *profile = intake->profile;
    int32_t row = 0;
    if (!is_new(intake, 'm', name, unit, profile->measures, &row))
        return row;
    /* Amounts in different units must not add up, and --metric needs a name for each. */
    bool is_name_taken = !is_new(intake, 'M', name, NULL, profile->measures, &(int32_t){ 0 });
    g_autofree char *unique = is_name_taken ? g_strjoin("-", name, unit, NULL) : g_strdup(name);
    return profile_add(profile->measures, &(struct measure){ profile_text(profile, unique),
                                                             profile_text(profile, unit) });
}

void intake_prefer(struct intake *intake, int32_t measure)
{
    intake->preferred = measure;
}

int32_t intake_thread(struct intake *intake, int32_t rank, int32_t pid, int32_t tid,
                      const char *name)
{
    struct profile *profile = intake->profile;
    char ids[40];
    int32_t thread = 0, process = 0;
    g_snprintf(ids, sizeof ids, "%d %d %d", rank, pid, tid);
    if (!is_new(intake, 't', ids, name, profile->threads, &thread))
        return thread;
    name = profile_text(profile, name);
    g_snprintf(ids, sizeof ids, "%d %d", rank, pid);
    if (is_new(intake, 'p', ids, pid == PROFILE_NONE ? name : NULL, profile->processes, &process))
        profile_add(profile->processes,
                    &(struct process){ 0, rank, pid, PROFILE_NONE, name,
                                       .exit_status = PROFILE_NONE, .recorded_unix_s = NAN });
    return profile_add(profile->threads,
                       &(struct thread){ process, tid, name, NAN, NAN, NAN, NAN, NAN, false });
}

int32_t intake_only_thread(struct intake *intake)
{
    return intake_thread(intake, PROFILE_NONE, PROFILE_NONE, PROFILE_NONE, NULL);
}

static int32_t module_named(struct intake *intake, const char *path)
{
    struct profile *profile = intake->profile;
    int32_t row = PROFILE_NONE;
    if (path && *path && is_new(intake, 'o', path, NULL, profile->modules, &row))
        profile_add(profile->modules,
                    &(struct module){ profile_text(profile, path), .functions = PROFILE_NONE,
                                      .counted_functions = PROFILE_NONE });
    return row;
}

int32_t intake_function(struct intake *intake, const char *name, const char *module)
{
    return intake_function_by_id(intake, name, module, NULL);
}

int32_t intake_function_by_id(struct intake *intake, const char *name, const char *module,
                              const char *id)
{
    struct profile *profile = intake->profile;
    g_autofree char *module_and_id =
        id && *id ? g_strconcat(module ? module : "", "\n", id, NULL) : NULL;
    int32_t row = 0;
    if (!is_new(intake, 'f', name, module_and_id ? module_and_id : module, profile->functions,
                &row))
        return row;
    struct function function = { profile_text(profile, name), .addr = PROFILE_NONE };
    const char *named_module = qualified_name_parse(profile, &function);
    function.module = module_named(intake, module && *module ? module : named_module);
    return profile_add(profile->functions, &function);
}

bool intake_has_function(struct intake *intake, const char *name)
{
    return find_row(intake, 'f', name, NULL) != PROFILE_NONE;
}

int32_t intake_inlined(struct intake *intake, const char *name, int32_t host)
{
    struct profile *profile = intake->profile;
    int32_t row = 0, module = PROFILE_ROW(profile->functions, function, host)->module;
    const char *path =
        module == PROFILE_NONE ? NULL : PROFILE_ROW(profile->modules, module, module)->path;
    if (is_new(intake, 'i', name, path, profile->functions, &row))
        profile_add(profile->functions,
                    &(struct function){ profile_text(profile, name), .module = module,
                                        .addr = PROFILE_NONE, .kind = FUNCTION_INLINED });
    return row;
}

int32_t intake_value(struct intake *intake, const char *name)
{
    struct profile *profile = intake->profile;
    int32_t row = 0;
    if (is_new(intake, 'v', name, NULL, profile->quantities, &row))
        profile_add(profile->quantities,
                    &(struct quantity){ profile_text(profile, name), .argument = PROFILE_NONE });
    return row;
}

void intake_locate(struct intake *intake, int32_t function, const char *file, uint32_t line)
{
    struct function *row = PROFILE_ROW(intake->profile->functions, function, function);
    if (!row->file && file && *file) {
        row->file = profile_text(intake->profile, file);
        row->line = line;
    }
}

int32_t intake_node(struct intake *intake, int32_t parent, int32_t function, const char *file,
                    uint32_t line)
{
    uint32_t place = 0;
    file = file && *file ? profile_text(intake->profile, file) : NULL;
    if (file)
        place = 1 + index_add(&intake->lines,
                              index_pair(index_add(&intake->files, (uintptr_t)file), line));
    uint32_t step = index_add(&intake->steps, index_pair((uint32_t)function, place));
    uint32_t node = index_add(&intake->nodes, index_pair((uint32_t)parent, step));
    if (node == intake->profile->nodes->len)
        profile_add(intake->profile->nodes,
                    &(struct node){ parent, function, file, file ? line : 0 });
    return (int32_t)node;
}

void intake_cost(struct intake *intake, struct cost cost)
{
    GArray *costs = intake->profile->costs;
    uint32_t account =
        index_add(&intake->accounts, index_pair((uint32_t)cost.thread, (uint32_t)cost.measure));
    uint32_t row = index_add(&intake->costs, index_pair(account, (uint32_t)cost.node));
    if (row == costs->len)
        profile_add(costs,
                    &(struct cost){ cost.thread, cost.node, cost.measure, PROFILE_NONE, 0, 0 });
    struct cost *sum = PROFILE_ROW(costs, cost, row);
    sum->value += cost.value;
    sum->samples = MIN(sum->samples + CLAMP(cost.samples, 0, UINT32_MAX), UINT32_MAX);
}

void intake_self(struct intake *intake, struct stated place, int64_t samples)
{
    int32_t node = intake_node(intake, PROFILE_NONE, place.function, NULL, 0);
    intake_cost(intake,
                (struct cost){ place.thread, node, place.measure, .value = place.self, samples });
    intake_state(intake, place);
}

void intake_state(struct intake *intake, struct stated stated)
{
    intake_run(intake)->is_flat = true;
    profile_add(intake->profile->stated, &stated);
}

void intake_calls(struct intake *intake, int32_t thread, int32_t function, double calls)
{
    struct profile *profile = intake->profile;
    PROFILE_ROW(profile->functions, function, function)->counted = true;
    profile_add(profile->counts,
                &(struct count){ thread, function, llround(fmin(calls, MOST_CALLS)) });
}

void intake_arc(struct intake *intake, int32_t thread, int32_t caller, int32_t callee, double calls)
{
    intake_run(intake)->has_arcs = true;
    profile_add(intake->profile->arcs,
                &(struct arc){ thread, caller, callee, llround(fmin(calls, MOST_CALLS)) });
}

bool intake_is_full(const struct intake *intake)
{
    const struct profile *profile = intake->profile;
    return profile->measures->len > INTAKE_MAX_MEASURES ||
           profile->nodes->len + profile->costs->len + profile->stated->len +
                   g_hash_table_size(intake->rows) >
               INTAKE_MAX_ROWS;
}

static void exchange_with_first(int32_t *measure, int32_t chosen)
{
    *measure = *measure == chosen ? 0 : *measure == 0 ? chosen : *measure;
}

static void put_default_first(struct profile *profile, int32_t chosen)
{
    struct measure *measures = (struct measure *)profile->measures->data;
    for (guint i = 0; i < profile->measures->len && chosen == PROFILE_NONE; i++)
        chosen = g_str_equal(measures[i].unit, "s") ? (int32_t)i : PROFILE_NONE;
    if (chosen <= 0)
        return;
    struct measure first = measures[0];
    measures[0] = measures[chosen];
    measures[chosen] = first;
    for (guint i = 0; i < profile->costs->len; i++)
        exchange_with_first(&PROFILE_ROW(profile->costs, cost, i)->measure, chosen);
    for (guint i = 0; i < profile->stated->len; i++)
        exchange_with_first(&PROFILE_ROW(profile->stated, stated, i)->measure, chosen);
}

struct profile *intake_finish(struct intake *intake, GError **err)
{
    struct profile *profile = intake->profile;
    if (intake_is_full(intake))
        return fail(err, "it has more than %d measures, or %d million distinct frames and rows",
                    INTAKE_MAX_MEASURES, INTAKE_MAX_ROWS / 1000000);
    if (profile->costs->len == 0 && profile->counts->len == 0)
        intake_note(intake, "empty", "The profile is empty: it has no samples and no calls.");
    for (guint i = 0; i < profile->threads->len; i++)
        PROFILE_ROW(profile->threads, thread, i)->counted = profile->counts->len > 0;
    put_default_first(profile, intake->preferred);
    metrics_note_update(profile);
    return g_steal_pointer(&intake->profile);
}
