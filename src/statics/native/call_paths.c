/* For each thread that ran a writer, we search the call graph backwards, through the callers that
 * this thread may have run. A path ends at a call that is made under a lock. If a path reaches a
 * function that can be entered from outside, the thread counts as unprotected.
 *
 * A path through an OpenMP `single` or `master` block ends at the body of its parallel region. The
 * whole team then counts as one thread: the one that started the region. So several teams still
 * make a suspect. Blocks that may overlap each other get no such credit. */
#include "statics/native/call_paths.h"

enum { MAX_NESTED_TEAMS = 4 };

struct tracer {
    struct runners *runners;
    GHashTable *ran;        /* Maps a routine to its function_runners. */
    bool has_whole_program; /* The audited code is all that ran, but for system libraries. */
};

/* How the threads that ran a routine have reached one place in it. */
struct arrivals {
    GArray *unprotected;  /* Threads, as int32_t. */
    GArray *team_members; /* Threads that came only through one-thread blocks. */
    GArray *points;       /* The openmp_points of those blocks. */
    GPtrArray *forks;     /* The calls that start their parallel regions. */
    unsigned protection;  /* What ended the other paths. */
};

struct path_head {
    const struct routine *routine;
    struct openmp_point point; /* The innermost one-thread block on the path, if any. */
};

static const struct function_runners *runners_of_routine(struct tracer *tracer,
                                                         const struct routine *routine)
{
    const struct function_runners *ran = g_hash_table_lookup(tracer->ran, routine);
    if (!ran) {
        ran = runners_of(tracer->runners,
                         (struct function_ref){ binary_path(routine->binary), routine->name,
                                                routine->symbol->addr });
        g_hash_table_insert(tracer->ran, (void *)routine, (void *)ran);
    }
    return ran;
}

static void add_point(GArray *points, struct openmp_point point)
{
    for (guint i = 0; i < points->len; i++) {
        const struct openmp_point *other = &g_array_index(points, struct openmp_point, i);
        if (other->routine == point.routine && other->addr == point.addr)
            return;
    }
    g_array_append_val(points, point);
}

static struct path_head head_at(const struct call_edge *call, struct openmp_point inner)
{
    bool is_innermost = !inner.routine && call->protection & PROTECTION_ONE_THREAD;
    return (struct path_head){ call->caller, is_innermost
                                                 ? (struct openmp_point){ call->caller, call->addr }
                                                 : inner };
}

/* Appends to `heads` the unprotected calls that the thread may have made to the head's routine.
 * Returns whether the thread may instead have entered it from outside. */
static bool extend(struct tracer *tracer, struct path_head head, int32_t thread, GArray *heads,
                   unsigned *protection)
{
    const struct routine *routine = head.routine;
    bool has_caller = false;
    for (const struct call_edge *call = routine->callers; call; call = call->next_caller) {
        const struct function_runners *ran = runners_of_routine(tracer, call->caller);
        if (call->caller == routine || (ran->is_complete && !runners_include(ran, thread)))
            continue;
        has_caller = true;
        unsigned given = (call->protection | call->caller->protection) & PROTECTION_EXCLUSIVE;
        *protection |= given;
        struct path_head next = head_at(call, head.point);
        if (!given)
            g_array_append_val(heads, next);
    }
    if (routine->runs_once)
        return false;
    /* Any global function of an object may have callers in objects that were not named. */
    bool is_entry = tracer->has_whole_program && !routine->graph->linkage->is_linked
                        ? routine->is_pointed_to || !routine->callers
                        : routine_is_entry(routine);
    return is_entry ||
           (!has_caller && runners_include(runners_of_routine(tracer, routine), thread));
}

static void trace_thread(struct tracer *tracer, struct path_head start, int32_t thread,
                         struct arrivals *arrivals)
{
    g_autoptr(GArray) heads = g_array_new(false, false, sizeof(struct path_head));
    struct interner seen = { 0 }, points = { 0 };
    bool is_unprotected = false, is_team_member = false;
    unsigned protection = 0;
    g_array_append_val(heads, start);
    for (guint i = 0; i < heads->len && !is_unprotected; i++) {
        struct path_head head = g_array_index(heads, struct path_head, i);
        uint32_t point = head.point.routine
                             ? interner_add(&points, interner_pair(head.point.routine->number,
                                                                   head.point.addr)) +
                                   1
                             : 0;
        uint32_t count = seen.count;
        if (interner_add(&seen, interner_pair(head.routine->number, point)) != count ||
            !extend(tracer, head, thread, heads, &protection))
            continue;
        const struct call_edge *fork = head.routine->fork;
        is_unprotected = !point || !fork;
        if (is_unprotected)
            break;
        is_team_member = true;
        add_point(arrivals->points, head.point);
        if (!g_ptr_array_find(arrivals->forks, fork, NULL))
            g_ptr_array_add(arrivals->forks, (void *)fork);
    }
    interner_clear(&seen);
    interner_clear(&points);
    arrivals->protection |= protection;
    /* If no path explains how the thread came here, nothing shows that it was protected. */
    if (is_unprotected || (!is_team_member && !protection))
        g_array_append_val(arrivals->unprotected, thread);
    else if (is_team_member)
        g_array_append_val(arrivals->team_members, thread);
}

static struct arrivals *trace(struct tracer *tracer, struct path_head start)
{
    struct arrivals *arrivals = g_new(struct arrivals, 1);
    *arrivals = (struct arrivals){
        .unprotected = g_array_new(false, false, sizeof(int32_t)),
        .team_members = g_array_new(false, false, sizeof(int32_t)),
        .points = g_array_new(false, false, sizeof(struct openmp_point)),
        .forks = g_ptr_array_new(),
    };
    const GArray *threads = runners_of_routine(tracer, start.routine)->threads;
    for (guint i = 0; i < threads->len; i++)
        trace_thread(tracer, start, g_array_index(threads, int32_t, i), arrivals);
    return arrivals;
}

static void arrivals_free(void *data)
{
    struct arrivals *arrivals = data;
    g_array_unref(arrivals->unprotected);
    g_array_unref(arrivals->team_members);
    g_array_unref(arrivals->points);
    g_ptr_array_unref(arrivals->forks);
    g_free(arrivals);
}

/* Appends the unprotected threads, and for each team the thread that started it. */
static void add_unprotected(struct tracer *tracer, const struct arrivals *arrivals, int depth,
                            GArray *threads)
{
    g_array_append_vals(threads, arrivals->unprotected->data, arrivals->unprotected->len);
    for (guint i = 0; i < arrivals->forks->len && depth < MAX_NESTED_TEAMS; i++) {
        const struct call_edge *fork = arrivals->forks->pdata[i];
        if ((fork->protection | fork->caller->protection) & PROTECTION_EXCLUSIVE)
            continue;
        struct arrivals *starters = trace(tracer, head_at(fork, (struct openmp_point){ 0 }));
        add_unprotected(tracer, starters, depth + 1, threads);
        arrivals_free(starters);
    }
}

static void refine_writer(struct tracer *tracer, struct audit_writer *writer,
                          const struct arrivals *arrivals, bool overlaps)
{
    const GArray *members = arrivals->team_members;
    if (arrivals->unprotected->len + members->len == 0 && arrivals->protection) {
        writer->locks = arrivals->protection & PROTECTION_LOCK;
        writer->is_startup = !writer->locks;
        return;
    }
    writer->unprotected_runners = g_array_new(false, false, sizeof(int32_t));
    add_unprotected(tracer, arrivals, 0, writer->unprotected_runners);
    if (overlaps)
        g_array_append_vals(writer->unprotected_runners, members->data, members->len);
    writer->is_by_one_thread |= members->len > 0 && arrivals->unprotected->len == 0;
}

/* All these writes are to one entry. */
static void refine_entry(struct tracer *tracer, const struct unprotected_write *writes, guint count,
                         GHashTable *traced)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct openmp_point));
    g_autoptr(GPtrArray) in_blocks = g_ptr_array_new_with_free_func(arrivals_free);
    g_autofree struct arrivals **all = g_new(struct arrivals *, count);
    for (guint i = 0; i < count; i++) {
        struct path_head start = { writes[i].routine, writes[i].one_thread_at };
        all[i] = start.point.routine ? NULL : g_hash_table_lookup(traced, start.routine);
        if (!all[i]) {
            all[i] = trace(tracer, start);
            if (start.point.routine)
                g_ptr_array_add(in_blocks, all[i]);
            else
                g_hash_table_insert(traced, (void *)start.routine, all[i]);
        }
        for (guint j = 0; j < all[i]->points->len; j++)
            add_point(points, g_array_index(all[i]->points, struct openmp_point, j));
    }
    bool overlaps = openmp_may_overlap(points);
    for (guint i = 0; i < count; i++)
        refine_writer(tracer, audit_writer(writes[i].entry, writes[i].writer), all[i], overlaps);
}

static int compare_entries(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct unprotected_write *)left)->entry;
    uintptr_t b = (uintptr_t)((const struct unprotected_write *)right)->entry;
    return (a > b) - (a < b);
}

static bool has_whole_program(const GPtrArray *routines, const struct runners *runners)
{
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < routines->len; i++) {
        const struct routine *routine = routines->pdata[i];
        for (const GSList *each = routine->parts; each; each = each->next)
            if (((const struct symbol *)each->data)->name)
                g_hash_table_add(symbols, (char *)((const struct symbol *)each->data)->name);
    }
    return runners_ran_only(runners, symbols);
}

void call_paths_refine(GArray *writes, const GPtrArray *routines, struct runners *runners)
{
    g_autoptr(GHashTable) ran = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) traced = g_hash_table_new_full(NULL, NULL, NULL, arrivals_free);
    struct tracer tracer = { runners, ran, has_whole_program(routines, runners) };
    g_array_sort(writes, compare_entries);
    const struct unprotected_write *all = (struct unprotected_write *)writes->data;
    for (guint first = 0, end = 0; first < writes->len; first = end) {
        while (end < writes->len && all[end].entry == all[first].entry)
            end++;
        refine_entry(&tracer, all + first, end - first, traced);
    }
}
