/* The work has three parts.
 *
 * First we find the wrappers: routines that return holding a lock, or that release their caller's.
 * A call to one then counts as a lock or an unlock.
 *
 * Then, within each routine, we walk the control flow from every step that takes a lock, and mark
 * the steps up to the matching release. The guarded initialiser of a C++ static is marked the same
 * way.
 *
 * Last, protection flows from callers to callees. It starts at the routines that outside code can
 * call, which have none, and each routine ends with the weakest protection of any call to it. */
#include "statics/native/lock_state.h"

#include "statics/native/openmp.h"

enum { MAX_NESTING = 7, MAX_WRAPPERS = 3, MAX_CALL_DEPTH = 500, TEST_HORIZON = 8 };
/* How many steps to search for a release, so that a huge function stays cheap. */
enum { RELEASE_HORIZON = 4096 };

/* A kind of protected region, and the effects that open and close it. */
struct region {
    enum protection protection;
    enum call_effect opens, closes;
};

/* Returns the conditional branch that closely follows a step, and so presumably tests its result.
 * Returns CFG_NO_STEP if there is none. */
static uint32_t find_test(const struct cfg *cfg, uint32_t index)
{
    for (uint32_t i = index + 1; i < cfg->count && i <= index + TEST_HORIZON; i++)
        if (cfg->steps[i].flow != FLOW_NEXT)
            return cfg->steps[i].flow == FLOW_BRANCH ? i : CFG_NO_STEP;
    return CFG_NO_STEP;
}

/* Whether the step is an atomic exchange whose result is tested, as when a spin lock is taken.
 * Without the test, an exchange is just how compilers do an atomic store. */
static bool is_tested_exchange(struct cfg *cfg, uint32_t index)
{
    if (!cfg->steps[index].is_atomic || !cfg_transfer(cfg, index)->memory.is_exchanged)
        return false;
    uint32_t test = find_test(cfg, index);
    bool is_tested = test == index + 1;
    for (uint32_t i = index + 1; test != CFG_NO_STEP && i < test; i++) {
        if (cfg_transfer(cfg, i)->inspected & cfg_transfer(cfg, index)->clobbered)
            is_tested = true;
        if (cfg_transfer(cfg, i)->clobbered & cfg_transfer(cfg, index)->clobbered &&
            cfg_transfer(cfg, i)->takes_word)
            break;
    }
    return is_tested;
}

/* Returns a key for the step's memory operand. Two steps have equal keys if they plainly access the
 * same place. To find a fixed address, it looks back at how the operand's registers were loaded. */
static uint64_t operand_key(struct cfg *cfg, uint32_t index)
{
    enum { HORIZON = 16 };
    const struct access *memory = &cfg_transfer(cfg, index)->memory;
    if (cfg->steps[index].target)
        return cfg->steps[index].target;
    uint32_t registers = memory->registers;
    /* Unoptimised code passes the address through a stack slot. */
    const struct access *slot = NULL;
    for (uint32_t i = index; i > 0 && index - i < HORIZON;) {
        const struct transfer *transfer = cfg_transfer(cfg, --i);
        const struct access *operand = &transfer->memory;
        if (slot ? !operand->is_written || operand->displacement != slot->displacement
                 : !(transfer->clobbered & registers))
            continue;
        uint64_t addr =
            transfer->takes_immediate ? (uint64_t)cfg->steps[i].immediate : cfg->steps[i].target;
        if (addr && transfer->takes_word)
            addr = linkage_fixed_pointer(cfg->graph->linkage, addr);
        if (addr)
            return addr + memory->displacement;
        registers = transfer->sources;
        slot = transfer->takes_word && operand->is_local ? operand : NULL;
    }
    return interner_pair(memory->registers, memory->displacement);
}

static bool is_store(struct cfg *cfg, uint32_t index)
{
    const struct access *memory = &cfg_transfer(cfg, index)->memory;
    return memory->is_written && memory->is_read == memory->is_exchanged &&
           !is_tested_exchange(cfg, index);
}

/* A spin lock is taken by a tested exchange, and released by a store to the same place. This
 * records both in `effects`. */
static void find_spin_locks(struct cfg *cfg, uint8_t *effects)
{
    enum { MAX_EXCHANGES = 16 };
    for (uint32_t i = 0, seen = 0; i < cfg->count && seen < MAX_EXCHANGES; i++) {
        if (!is_tested_exchange(cfg, i))
            continue;
        seen++;
        uint64_t place = operand_key(cfg, i);
        for (uint32_t j = 0; j < cfg->count; j++) {
            if (!is_store(cfg, j) || operand_key(cfg, j) != place)
                continue;
            effects[i] = EFFECT_ACQUIRE;
            effects[j] = EFFECT_RELEASE;
        }
    }
}

struct visit {
    uint32_t index;
    uint8_t nesting;
};

/* Returns the first step of the initialiser that follows a call to a guard such as
 * __cxa_guard_acquire. That is the side of the branch for a non-zero result. */
static uint32_t guarded_side(const struct cfg *cfg, uint32_t index)
{
    uint32_t test = find_test(cfg, index);
    if (test == CFG_NO_STEP)
        return test;
    return cfg->steps[test].is_taken_if_zero ? test + 1 : cfg_find(cfg, cfg->steps[test].target);
}

static bool leads_to_release(struct cfg *cfg, const uint8_t *effects, uint32_t start)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(uint32_t));
    struct interner seen = { 0 };
    bool is_found = false;
    g_array_append_val(steps, start);
    for (guint i = 0; i < steps->len && i < RELEASE_HORIZON && !is_found; i++) {
        uint32_t index = g_array_index(steps, uint32_t, i), count = seen.count;
        is_found = effects[index] == EFFECT_RELEASE;
        if (interner_add(&seen, index) != count || effects[index] == EFFECT_ACQUIRE)
            continue;
        struct successors successors = cfg_successors(cfg, index);
        for (uint32_t j = 0; j < successors.count; j++)
            g_array_append_val(steps, (uint32_t){ successor(&successors, j) });
    }
    interner_clear(&seen);
    return is_found;
}

/* After a trylock, returns the first step of the side that has the lock. We take that to be the
 * side that goes on to release one. Returns CFG_NO_STEP if that is unclear, or if the call cannot
 * fail. */
static uint32_t locked_side(struct cfg *cfg, const uint8_t *effects, uint32_t index)
{
    const struct routine *callee = call_graph_callee(cfg->graph, cfg->routine, &cfg->steps[index]);
    bool may_fail = callee && callee->known && callee->known->may_fail;
    uint32_t test = may_fail ? find_test(cfg, index) : CFG_NO_STEP;
    if (test == CFG_NO_STEP)
        return test;
    struct successors sides = cfg_successors(cfg, test);
    if (sides.count != 2)
        return CFG_NO_STEP;
    bool first = leads_to_release(cfg, effects, sides.near[0]);
    bool second = leads_to_release(cfg, effects, sides.near[1]);
    return first == second ? CFG_NO_STEP : sides.near[second];
}

/* Queues the steps that follow `from`, with the number of regions that are open there. Steps
 * outside all regions are not queued. */
static void leave(struct cfg *cfg, const uint8_t *effects, struct region region, struct visit from,
                  GArray *visits)
{
    bool opens = effects[from.index] == region.opens;
    bool is_lock = region.protection == PROTECTION_LOCK;
    /* A read lock protects nothing. But inside a region it must be counted, or its release would
     * close the region. */
    bool nests = opens || (is_lock && effects[from.index] == EFFECT_SHARE);
    struct visit next = { CFG_NO_STEP, MIN(from.nesting + nests, MAX_NESTING) };
    if (opens)
        next.index =
            is_lock ? locked_side(cfg, effects, from.index) : guarded_side(cfg, from.index);
    if (next.index < cfg->count)
        g_array_append_val(visits, next);
    if (next.index < cfg->count || (opens && !is_lock))
        next.nesting = from.nesting; /* The side on which the attempt failed. */
    struct successors successors = cfg_successors(cfg, from.index);
    for (uint32_t i = 0; next.nesting > 0 && i < successors.count; i++) {
        next.index = successor(&successors, i);
        g_array_append_val(visits, next);
    }
}

/* Marks the steps inside regions of one kind. Each step is visited once, by the shortest path.
 * Otherwise a loop that retries a lock would look like nested locks. */
static void mark_regions(struct cfg *cfg, const uint8_t *effects, struct region region)
{
    g_autoptr(GArray) visits = g_array_new(false, false, sizeof(struct visit));
    g_autofree bool *is_seen = g_new0(bool, cfg->count);
    guint done = 0;
    for (uint32_t i = 0; i < cfg->count; i++) {
        if (effects[i] != region.opens || is_seen[i])
            continue;
        is_seen[i] = true;
        leave(cfg, effects, region, (struct visit){ i, 0 }, visits);
        for (; done < visits->len; done++) {
            struct visit visit = g_array_index(visits, struct visit, done);
            if (is_seen[visit.index])
                continue;
            is_seen[visit.index] = true;
            cfg->protections[visit.index] |= region.protection;
            if (effects[visit.index] == region.opens && cfg->steps[visit.index].is_atomic)
                visit.nesting--; /* Compilers repeat a spin lock's exchange, but it is one lock. */
            visit.nesting -= effects[visit.index] == region.closes;
            leave(cfg, effects, region, visit, visits);
        }
    }
}

static bool may_protect(const struct routine *routine)
{
    for (uint32_t i = 0; i < routine->call_count; i++) {
        enum call_effect effect = routine->calls[i].callee->effect;
        if (effect == EFFECT_ACQUIRE || effect == EFFECT_BEGIN_ONCE)
            return true;
    }
    return routine->has_atomics || routine->openmp_runners;
}

unsigned lock_state_at(struct cfg *cfg, uint32_t index)
{
    if (cfg->protections)
        return cfg->protections[index];
    cfg->protections = g_malloc0(cfg->count);
    if (!may_protect(cfg->routine))
        return 0;
    g_autofree uint8_t *effects = g_malloc0(cfg->count);
    for (uint32_t i = 0; i < cfg->count; i++) {
        const struct routine *callee = call_graph_callee(cfg->graph, cfg->routine, &cfg->steps[i]);
        effects[i] = callee ? callee->effect : EFFECT_NONE;
    }
    find_spin_locks(cfg, effects);
    mark_regions(cfg, effects, (struct region){ PROTECTION_LOCK, EFFECT_ACQUIRE, EFFECT_RELEASE });
    mark_regions(cfg, effects,
                 (struct region){ PROTECTION_ONCE, EFFECT_BEGIN_ONCE, EFFECT_END_ONCE });
    const int16_t *runners = cfg->routine->openmp_runners;
    for (uint32_t i = 0; runners && i < cfg->count; i++)
        if (runners[i] != OPENMP_ANY_THREAD)
            cfg->protections[i] |=
                runners[i] == OPENMP_REDUCTION ? PROTECTION_LOCK : PROTECTION_ONE_THREAD;
    return cfg->protections[index];
}

/* A routine that takes a lock and releases none is a wrapper, such as the constructor of
 * std::lock_guard. So is one that only releases a lock. `levels` holds 0 for a routine that we have
 * not visited, and otherwise 1 plus the number of wrappers around the real lock. */
static void find_wrapper(struct routine *routine, uint8_t *levels, int depth)
{
    if (levels[routine->number] || depth == MAX_CALL_DEPTH)
        return;
    levels[routine->number] = 1;
    if (routine->effect != EFFECT_NONE)
        return;
    bool acquires = false, shares = false, releases = false;
    uint8_t level = 0;
    for (uint32_t i = 0; i < routine->call_count; i++) {
        struct routine *callee = routine->calls[i].callee;
        find_wrapper(callee, levels, depth + 1);
        acquires |= callee->effect == EFFECT_ACQUIRE;
        shares |= callee->effect == EFFECT_SHARE;
        releases |= callee->effect == EFFECT_RELEASE;
        if (callee->effect == EFFECT_ACQUIRE || callee->effect == EFFECT_SHARE ||
            callee->effect == EFFECT_RELEASE)
            level = MAX(level, levels[callee->number]);
    }
    if ((acquires || shares) != releases && level <= MAX_WRAPPERS) {
        routine->effect = acquires ? EFFECT_ACQUIRE : shares ? EFFECT_SHARE : EFFECT_RELEASE;
        levels[routine->number] = level + 1;
    }
}

static void protect_calls(const struct routine *routine)
{
    g_autoptr(Cfg) cfg = cfg_new(routine->graph, routine);
    for (uint32_t i = 0; i < routine->call_count; i++) {
        struct call_edge *call = &routine->calls[i];
        call->protection = lock_state_at(cfg, cfg_find(cfg, call->addr));
    }
}

/* The least protected way in which a routine is known to run. Later values are weaker. */
enum exposure { UNSEEN, RUNS_ONCE, RUNS_LOCKED, RUNS_IN_ONE_THREAD, RUNS_FREELY };

static const uint8_t protection_of_exposure[RUNS_FREELY + 1] = {
    [RUNS_ONCE] = PROTECTION_ONCE,
    [RUNS_LOCKED] = PROTECTION_LOCK,
    [RUNS_IN_ONE_THREAD] = PROTECTION_ONE_THREAD,
};

static enum exposure exposure_of_entry(const struct routine *routine)
{
    /* These names are the destructors that GCC and Clang generate for a C++ static. */
    if (routine->runs_once || (routine->name && (g_str_has_prefix(routine->name, "__tcf_") ||
                                                 g_str_has_prefix(routine->name, "__cxx_global_"))))
        return RUNS_ONCE;
    return routine_is_entry(routine) ? RUNS_FREELY : UNSEEN;
}

/* Raises the exposure of `first`, and passes the change on to everything that it calls. */
static void expose(uint8_t *exposures, struct routine *first, enum exposure exposure)
{
    if (exposure <= exposures[first->number])
        return;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    exposures[first->number] = exposure;
    g_ptr_array_add(changed, first);
    while (changed->len > 0) {
        const struct routine *routine = g_ptr_array_steal_index(changed, changed->len - 1);
        for (uint32_t i = 0; i < routine->call_count; i++) {
            const struct call_edge *call = &routine->calls[i];
            enum exposure most = RUNS_ONCE;
            while (most < RUNS_FREELY && !(call->protection & protection_of_exposure[most]))
                most++;
            enum exposure passed = MIN(most, exposures[routine->number]);
            if (passed > exposures[call->callee->number]) {
                exposures[call->callee->number] = passed;
                g_ptr_array_add(changed, call->callee);
            }
        }
    }
}

void lock_state_spread(const GPtrArray *all)
{
    struct routine **routines = (struct routine **)all->pdata;
    guint count = all->len;
    g_autofree uint8_t *levels = g_malloc0(count);
    g_autofree uint8_t *exposures = g_malloc0(count);
    for (guint i = 0; i < count; i++)
        find_wrapper(routines[i], levels, 0);
    for (guint i = 0; i < count; i++)
        if (routines[i]->call_count > 0 && may_protect(routines[i]))
            protect_calls(routines[i]);
    for (guint i = 0; i < count; i++)
        expose(exposures, routines[i], exposure_of_entry(routines[i]));
    for (guint i = 0; i < count; i++) /* Routines that only call each other are still unseen. */
        if (exposures[i] == UNSEEN)
            expose(exposures, routines[i], RUNS_FREELY);
    for (guint i = 0; i < count; i++)
        routines[i]->protection = protection_of_exposure[exposures[i]];
}
