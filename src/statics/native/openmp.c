/* Clang brackets each OpenMP construct with calls to its runtime. GCC marks only the start of
 * `single`, and turns `master` into a comparison of the thread's number, which the optimiser may
 * then move or duplicate. So instead of matching patterns, we ask which instructions become
 * unreachable for a thread that is never chosen.
 *
 * One thread at a time is not yet safe. `master` and `single nowait` end without a barrier, so
 * another thread may enter the next block while the first is still inside. Two places overlap if
 * a path leads from one to the other without passing a barrier. */
#include "statics/native/openmp.h"

#include "statics/native/reachability.h"

enum { MAX_THREAD_NUMBERS = 16, MAX_CALL_DEPTH = 64 };
enum { OTHER_THREAD = 0x7f7f7f7f }; /* A thread number that no code tests for. */

/* The thread that we suppose to run a function. */
struct supposed_thread {
    struct supposition supposition;
    struct known_value number;
    enum call_effect refused; /* The kind of block for which it is never chosen, if any. */
    struct interner *tested_numbers;
};

static void note_comparison(struct supposition *supposition, uint32_t left, uint32_t right)
{
    const struct supposed_thread *thread = (struct supposed_thread *)supposition;
    uint32_t number = left == OTHER_THREAD ? right : left;
    if ((left == OTHER_THREAD || right == OTHER_THREAD) && number <= INT16_MAX)
        interner_add(thread->tested_numbers, number);
}

static struct known_value result_of(struct supposition *supposition, const struct routine *callee,
                                    const struct known_value arguments[CALL_ARGUMENTS])
{
    const struct supposed_thread *thread = (struct supposed_thread *)supposition;
    struct known_value number = thread->number, filter = arguments[2];
    switch (callee->effect) {
    case EFFECT_OMP_SINGLE:
    case EFFECT_OMP_REDUCE:
        return (struct known_value){ thread->refused == callee->effect, 0 };
    case EFFECT_OMP_SINGLE_COPY:
        return (struct known_value){ thread->refused == EFFECT_OMP_SINGLE, 1 };
    case EFFECT_OMP_THREAD_NUMBER:
        return number;
    case EFFECT_OMP_MASTER:
        return (struct known_value){ number.is_known, number.value == 0 };
    case EFFECT_OMP_MASKED:
        if (filter.is_known)
            note_comparison(supposition, number.value, filter.value);
        return (struct known_value){ number.is_known && filter.is_known,
                                     number.value == filter.value };
    default:
        return (struct known_value){ 0 };
    }
}

static bool *reachable_by(struct cfg *cfg, struct known_value number, enum call_effect refused,
                          struct interner *tested_numbers)
{
    struct supposed_thread thread = {
        { result_of, note_comparison }, number, refused, tested_numbers
    };
    return reachability_find(cfg, &thread.supposition);
}

/* Marks the instructions that exactly one thread number reaches. */
static void find_numbered(struct cfg *cfg, int16_t *runners)
{
    struct interner numbers = { 0 };
    interner_add(&numbers, 0);
    g_autofree bool *is_shared =
        reachable_by(cfg, (struct known_value){ true, OTHER_THREAD }, EFFECT_NONE, &numbers);
    for (uint32_t n = 0; n < numbers.count && numbers.count <= MAX_THREAD_NUMBERS; n++) {
        int16_t number = (int16_t)numbers.keys[n];
        g_autofree bool *is_reachable =
            reachable_by(cfg, (struct known_value){ true, number }, EFFECT_NONE, &numbers);
        for (uint32_t i = 0; i < cfg->count; i++) {
            if (!is_reachable[i] || is_shared[i])
                continue;
            is_shared[i] = runners[i] != OPENMP_ANY_THREAD;
            runners[i] = is_shared[i] ? OPENMP_ANY_THREAD : number;
        }
    }
    interner_clear(&numbers);
}

/* Marks the instructions that a thread reaches only if a call of this kind chooses it. */
static void find_chosen(struct cfg *cfg, enum call_effect effect, int16_t mark, int16_t *runners)
{
    struct interner numbers = { 0 };
    g_autofree bool *by_any = reachable_by(cfg, (struct known_value){ 0 }, EFFECT_NONE, &numbers);
    g_autofree bool *by_refused = reachable_by(cfg, (struct known_value){ 0 }, effect, &numbers);
    for (uint32_t i = 0; i < cfg->count; i++)
        if (by_any[i] && !by_refused[i])
            runners[i] = mark;
    interner_clear(&numbers);
}

static bool calls(const struct routine *routine, enum call_effect first, enum call_effect last)
{
    for (uint32_t i = 0; i < routine->call_count; i++)
        if (routine->calls[i].callee->effect >= first && routine->calls[i].callee->effect <= last)
            return true;
    return false;
}

static int16_t *find_runners(const struct routine *routine)
{
    g_autoptr(Cfg) cfg = cfg_new(routine->graph, routine);
    int16_t *runners = g_new0(int16_t, cfg->count);
    for (uint32_t i = 0; i < cfg->count; i++)
        runners[i] = OPENMP_ANY_THREAD;
    /* `single` comes later, and so wins where GCC has copied such a block for thread 0. */
    if (calls(routine, EFFECT_OMP_THREAD_NUMBER, EFFECT_OMP_MASKED))
        find_numbered(cfg, runners);
    if (calls(routine, EFFECT_OMP_SINGLE, EFFECT_OMP_SINGLE_COPY))
        find_chosen(cfg, EFFECT_OMP_SINGLE, OPENMP_SINGLE, runners);
    if (calls(routine, EFFECT_OMP_REDUCE, EFFECT_OMP_REDUCE))
        find_chosen(cfg, EFFECT_OMP_REDUCE, OPENMP_REDUCTION, runners);
    return runners;
}

void openmp_analyse(const GPtrArray *routines)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = 0; i < routines->len; i++) {
        struct routine *routine = routines->pdata[i];
        if (calls(routine, EFFECT_OMP_THREAD_NUMBER, EFFECT_OMP_REDUCE))
            routine->openmp_runners = find_runners(routine);
        if (calls(routine, EFFECT_OMP_THREAD_NUMBER, EFFECT_OMP_BARRIER))
            g_ptr_array_add(pending, routine);
    }
    while (pending->len > 0) {
        struct routine *routine = g_ptr_array_steal_index(pending, pending->len - 1);
        if (routine->reaches_openmp)
            continue;
        routine->reaches_openmp = true;
        for (const struct call_edge *call = routine->callers; call; call = call->next_caller)
            g_ptr_array_add(pending, call->caller);
    }
}

/* What a path has passed since its start. A set of paths has a bit for each. */
enum { SAME_SINGLE = 1, NEW_SINGLE = 2 };

/* Follows all paths from one point until they meet a barrier. */
struct walk {
    GHashTable *cfgs;        /* By routine. */
    struct interner reached; /* The visit_key of each instruction on the paths. */
    struct interner entered; /* The visit_key of each callee that has been walked. */
    GByteArray *returns;     /* For each of those, the set of paths that return from it. */
    int depth;
};

static uint64_t visit_key(const struct routine *routine, uint32_t index, unsigned path)
{
    return interner_pair(routine->number, index << 2 | path);
}

static bool is_first_visit(struct interner *visited, uint64_t key)
{
    uint32_t count = visited->count;
    return interner_add(visited, key) == count;
}

static struct cfg *cfg_of(struct walk *walk, const struct routine *routine)
{
    if (!g_hash_table_contains(walk->cfgs, routine))
        g_hash_table_insert(walk->cfgs, (void *)routine, cfg_new(routine->graph, routine));
    return g_hash_table_lookup(walk->cfgs, routine);
}

static unsigned walk_routine(struct walk *walk, struct cfg *cfg, uint32_t start, unsigned path);

/* Returns the set of paths that come back from a call. */
static unsigned walk_call(struct walk *walk, const struct routine *callee, unsigned path)
{
    if (callee->effect == EFFECT_OMP_BARRIER)
        return 0;
    if (callee->effect == EFFECT_OMP_SINGLE || callee->effect == EFFECT_OMP_SINGLE_COPY)
        return NEW_SINGLE;
    if (!callee->reaches_openmp || walk->depth == MAX_CALL_DEPTH)
        return path;
    uint32_t number = interner_add(&walk->entered, visit_key(callee, 0, path));
    if (number == walk->returns->len) {
        g_byte_array_append(walk->returns, &(uint8_t){ path }, 1); /* The answer for recursion. */
        struct cfg *cfg = cfg_of(walk, callee);
        walk->depth++;
        unsigned returns = walk_routine(walk, cfg, cfg_find(cfg, callee->symbol->addr), path);
        walk->depth--;
        walk->returns->data[number] = returns;
    }
    return walk->returns->data[number];
}

/* Returns the set of paths from the instruction `start` that leave the function. */
static unsigned walk_routine(struct walk *walk, struct cfg *cfg, uint32_t start, unsigned path)
{
    struct interner visits = { 0 }; /* It is also the queue. */
    unsigned returns = 0;
    if (start < cfg->count)
        interner_add(&visits, interner_pair(start, path));
    for (uint32_t i = 0; i < visits.count; i++) {
        uint32_t index = visits.keys[i] >> 32;
        unsigned before = (uint32_t)visits.keys[i];
        interner_add(&walk->reached, visit_key(cfg->routine, index, before));
        const struct step *step = &cfg->steps[index];
        const struct routine *callee = call_graph_callee(cfg->graph, cfg->routine, step);
        unsigned after = callee ? walk_call(walk, callee, before) : before;
        if (step->flow == FLOW_RETURN || cfg_leaves_at(cfg, index))
            returns |= after;
        if (step->flow != FLOW_CALL)
            after = before; /* A conditional tail call may not be taken. */
        struct successors successors = cfg_successors(cfg, index);
        for (uint32_t j = 0; j < successors.count; j++)
            for (unsigned each = SAME_SINGLE; each <= NEW_SINGLE; each++)
                if (after & each)
                    interner_add(&visits, interner_pair(successor(&successors, j), each));
    }
    interner_clear(&visits);
    return returns;
}

/* Goes on in each caller. The body of a parallel region has none: it ends in a barrier. */
static void walk_callers(struct walk *walk, const struct routine *routine, unsigned paths,
                         struct interner *left)
{
    if (!paths || walk->depth == MAX_CALL_DEPTH ||
        !is_first_visit(left, visit_key(routine, 0, paths)))
        return;
    unsigned path = paths & NEW_SINGLE ? NEW_SINGLE : SAME_SINGLE;
    walk->depth++;
    for (const struct call_edge *call = routine->callers; call; call = call->next_caller) {
        struct cfg *cfg = cfg_of(walk, call->caller);
        uint32_t index = cfg_find(cfg, call->addr);
        bool is_tail_call = index == CFG_NO_STEP || cfg->steps[index].flow != FLOW_CALL;
        walk_callers(walk, call->caller,
                     is_tail_call ? path : walk_routine(walk, cfg, index + 1, path), left);
    }
    walk->depth--;
}

static int runner_at(struct walk *walk, struct openmp_point point, uint32_t *index)
{
    *index = cfg_find(cfg_of(walk, point.routine), point.addr);
    return *index == CFG_NO_STEP ? OPENMP_ANY_THREAD : point.routine->openmp_runners[*index];
}

/* Whether a second thread can be at `point` while `first_runner` is where the walk started. */
static bool overlaps_start(struct walk *walk, int first_runner, struct openmp_point point)
{
    uint32_t index = 0, number = 0;
    int runner = runner_at(walk, point, &index);
    if (first_runner != OPENMP_SINGLE && runner != OPENMP_SINGLE)
        return first_runner != runner;
    return interner_find(&walk->reached, visit_key(point.routine, index, NEW_SINGLE), &number) ||
           (first_runner != runner &&
            interner_find(&walk->reached, visit_key(point.routine, index, SAME_SINGLE), &number));
}

bool openmp_may_overlap(const GArray *points)
{
    g_autoptr(GHashTable) cfgs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cfg_free);
    bool overlaps = false;
    for (guint i = 0; i < points->len && !overlaps; i++) {
        struct openmp_point first = g_array_index(points, struct openmp_point, i);
        g_autoptr(GByteArray) returns = g_byte_array_new();
        struct walk walk = { .cfgs = cfgs, .returns = returns };
        struct interner left = { 0 };
        uint32_t start = 0;
        int runner = runner_at(&walk, first, &start);
        unsigned paths = walk_routine(&walk, cfg_of(&walk, first.routine), start, SAME_SINGLE);
        walk_callers(&walk, first.routine, paths, &left);
        for (guint j = 0; j < points->len; j++)
            overlaps |=
                overlaps_start(&walk, runner, g_array_index(points, struct openmp_point, j));
        interner_clear(&left);
        interner_clear(&walk.reached);
        interner_clear(&walk.entered);
    }
    return overlaps;
}
