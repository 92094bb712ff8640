#include "statics/native/lock_state.h"

#include "statics/native/openmp.h"

enum { MAX_NESTING = 7, MAX_WRAPPERS = 3, MAX_CALL_DEPTH = 500, TEST_HORIZON = 8 };
enum { RELEASE_HORIZON = 4096 }; /* Steps, so that a huge function costs in proportion. */

/* A stretch of code, which steps open and close. */
struct region {
    enum protection protection;
    enum duty opens, closes;
};

/* The branch that tests what a step has left, or none. */
static uint32_t find_test(const struct body *body, uint32_t index)
{
    for (uint32_t i = index + 1; i < body->count && i <= index + TEST_HORIZON; i++)
        if (body->steps[i].flow != FLOW_NEXT)
            return body->steps[i].flow == FLOW_BRANCH ? i : BODY_NO_STEP;
    return BODY_NO_STEP;
}

/* An exchange whose result nobody looks at is how an atomic store is done. */
static bool is_tested_exchange(struct body *body, uint32_t index)
{
    if (!body->steps[index].is_atomic || !body_transfer(body, index)->memory.is_exchanged)
        return false;
    uint32_t test = find_test(body, index);
    bool is_tested = test == index + 1;
    for (uint32_t i = index + 1; test != BODY_NO_STEP && i < test; i++) {
        if (body_transfer(body, i)->inspected & body_transfer(body, index)->clobbered)
            is_tested = true;
        if (body_transfer(body, i)->clobbered & body_transfer(body, index)->clobbered &&
            body_transfer(body, i)->takes_word)
            break;
    }
    return is_tested;
}

/* A number that is equal for steps whose operands are the same place, as far as is easy to see. */
static uint64_t place_of(struct body *body, uint32_t index)
{
    enum { HORIZON = 16 };
    const struct access *memory = &body_transfer(body, index)->memory;
    if (body->steps[index].target)
        return body->steps[index].target;
    uint32_t registers = memory->registers;
    const struct access *slot = NULL; /* Unoptimised code passes the address through its frame. */
    for (uint32_t i = index; i > 0 && index - i < HORIZON;) {
        const struct transfer *transfer = body_transfer(body, --i);
        const struct access *operand = &transfer->memory;
        if (slot ? !operand->is_written || operand->displacement != slot->displacement
                 : !(transfer->clobbered & registers))
            continue;
        uint64_t addr =
            transfer->takes_immediate ? (uint64_t)body->steps[i].immediate : body->steps[i].target;
        if (addr && transfer->takes_word)
            addr = linkage_fixed_pointer(body->code->linkage, addr);
        if (addr)
            return addr + memory->displacement;
        registers = transfer->sources;
        slot = transfer->takes_word && operand->is_local ? operand : NULL;
    }
    return index_pair(memory->registers, memory->displacement);
}

static bool is_store(struct body *body, uint32_t index)
{
    const struct access *memory = &body_transfer(body, index)->memory;
    return memory->is_written && memory->is_read == memory->is_exchanged &&
           !is_tested_exchange(body, index);
}

/* A spin lock is an exchange that is tested, and elsewhere a store to the same place. */
static void find_spin_locks(struct body *body, uint8_t *duties)
{
    enum { MAX_EXCHANGES = 16 };
    for (uint32_t i = 0, seen = 0; i < body->count && seen < MAX_EXCHANGES; i++) {
        if (!is_tested_exchange(body, i))
            continue;
        seen++;
        uint64_t place = place_of(body, i);
        for (uint32_t j = 0; j < body->count; j++) {
            if (!is_store(body, j) || place_of(body, j) != place)
                continue;
            duties[i] = DUTY_ACQUIRE;
            duties[j] = DUTY_RELEASE;
        }
    }
}

struct visit {
    uint32_t index;
    uint8_t nesting;
};

/* Only the side on which the guard has said yes runs once. */
static uint32_t guarded_side(const struct body *body, uint32_t index)
{
    uint32_t test = find_test(body, index);
    if (test == BODY_NO_STEP)
        return test;
    return body->steps[test].is_taken_if_zero ? test + 1
                                              : body_find(body, body->steps[test].target);
}

static bool leads_to_release(struct body *body, const uint8_t *duties, uint32_t start)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(uint32_t));
    struct index seen = { 0 };
    bool is_found = false;
    g_array_append_val(steps, start);
    for (guint i = 0; i < steps->len && i < RELEASE_HORIZON && !is_found; i++) {
        uint32_t index = g_array_index(steps, uint32_t, i), count = seen.count;
        is_found = duties[index] == DUTY_RELEASE;
        if (index_add(&seen, index) != count || duties[index] == DUTY_ACQUIRE)
            continue;
        struct successors successors = body_successors(body, index);
        for (uint32_t j = 0; j < successors.count; j++)
            g_array_append_val(steps, (uint32_t){ successor(&successors, j) });
    }
    index_clear(&seen);
    return is_found;
}

/* After an attempt to lock, the side that has succeeded is the one that goes on to unlock. */
static uint32_t locked_side(struct body *body, const uint8_t *duties, uint32_t index)
{
    const struct routine *callee = code_callee(body->code, body->routine, &body->steps[index]);
    bool may_fail = callee && callee->library && callee->library->may_fail;
    uint32_t test = may_fail ? find_test(body, index) : BODY_NO_STEP;
    if (test == BODY_NO_STEP)
        return test;
    struct successors sides = body_successors(body, test);
    if (sides.count != 2)
        return BODY_NO_STEP;
    bool first = leads_to_release(body, duties, sides.near[0]);
    bool second = leads_to_release(body, duties, sides.near[1]);
    return first == second ? BODY_NO_STEP : sides.near[second];
}

/* Goes on from a step with so many regions open, or one more if the step opens one. */
static void leave(struct body *body, const uint8_t *duties, struct region region, struct visit from,
                  GArray *visits)
{
    bool opens = duties[from.index] == region.opens;
    bool is_lock = region.protection == PROTECTION_LOCK;
    /* A read lock opens no region, but inside one it has a release of its own. */
    bool nests = opens || (is_lock && duties[from.index] == DUTY_SHARE);
    struct visit next = { BODY_NO_STEP, MIN(from.nesting + nests, MAX_NESTING) };
    if (opens)
        next.index =
            is_lock ? locked_side(body, duties, from.index) : guarded_side(body, from.index);
    if (next.index < body->count)
        g_array_append_val(visits, next);
    if (next.index < body->count || (opens && !is_lock))
        next.nesting = from.nesting; /* For the other side. */
    struct successors successors = body_successors(body, from.index);
    for (uint32_t i = 0; next.nesting > 0 && i < successors.count; i++) {
        next.index = successor(&successors, i);
        g_array_append_val(visits, next);
    }
}

/* Each step is visited once, by the shortest way, or retries of a lock would look like nesting. */
static void mark_regions(struct body *body, const uint8_t *duties, struct region region)
{
    g_autoptr(GArray) visits = g_array_new(false, false, sizeof(struct visit));
    g_autofree bool *is_seen = g_new0(bool, body->count);
    guint done = 0;
    for (uint32_t i = 0; i < body->count; i++) {
        if (duties[i] != region.opens || is_seen[i])
            continue;
        is_seen[i] = true;
        leave(body, duties, region, (struct visit){ i, 0 }, visits);
        for (; done < visits->len; done++) {
            struct visit visit = g_array_index(visits, struct visit, done);
            if (is_seen[visit.index])
                continue;
            is_seen[visit.index] = true;
            body->protections[visit.index] |= region.protection;
            if (duties[visit.index] == region.opens && body->steps[visit.index].is_atomic)
                visit.nesting--; /* Compilers repeat a spin lock's exchange. */
            visit.nesting -= duties[visit.index] == region.closes;
            leave(body, duties, region, visit, visits);
        }
    }
}

static bool may_protect(const struct routine *routine)
{
    for (uint32_t i = 0; i < routine->call_count; i++) {
        enum duty duty = routine->calls[i].callee->duty;
        if (duty == DUTY_ACQUIRE || duty == DUTY_BEGIN_ONCE)
            return true;
    }
    return routine->has_atomics || routine->openmp_runners;
}

unsigned protection_at(struct body *body, uint32_t index)
{
    if (body->protections)
        return body->protections[index];
    body->protections = g_malloc0(body->count);
    if (!may_protect(body->routine))
        return 0;
    g_autofree uint8_t *duties = g_malloc0(body->count);
    for (uint32_t i = 0; i < body->count; i++) {
        const struct routine *callee = code_callee(body->code, body->routine, &body->steps[i]);
        duties[i] = callee ? callee->duty : DUTY_NONE;
    }
    find_spin_locks(body, duties);
    mark_regions(body, duties, (struct region){ PROTECTION_LOCK, DUTY_ACQUIRE, DUTY_RELEASE });
    mark_regions(body, duties, (struct region){ PROTECTION_ONCE, DUTY_BEGIN_ONCE, DUTY_END_ONCE });
    const int16_t *runners = body->routine->openmp_runners;
    for (uint32_t i = 0; runners && i < body->count; i++)
        if (runners[i] != OPENMP_ANY_THREAD)
            body->protections[i] |=
                runners[i] == OPENMP_REDUCTION ? PROTECTION_LOCK : PROTECTION_ONE_THREAD;
    return body->protections[index];
}

/* A routine that takes a lock and gives none back takes it for its caller, as the constructor of
 * std::lock_guard does, and the other way round. Levels count such wrappers, from 1. */
static void find_wrapper(struct routine *routine, uint8_t *levels, int depth)
{
    if (levels[routine->number] || depth == MAX_CALL_DEPTH)
        return;
    levels[routine->number] = 1;
    if (routine->duty != DUTY_NONE)
        return;
    bool acquires = false, shares = false, releases = false;
    uint8_t level = 0;
    for (uint32_t i = 0; i < routine->call_count; i++) {
        struct routine *callee = routine->calls[i].callee;
        find_wrapper(callee, levels, depth + 1);
        acquires |= callee->duty == DUTY_ACQUIRE;
        shares |= callee->duty == DUTY_SHARE;
        releases |= callee->duty == DUTY_RELEASE;
        if (callee->duty == DUTY_ACQUIRE || callee->duty == DUTY_SHARE ||
            callee->duty == DUTY_RELEASE)
            level = MAX(level, levels[callee->number]);
    }
    if ((acquires || shares) != releases && level <= MAX_WRAPPERS) {
        routine->duty = acquires ? DUTY_ACQUIRE : shares ? DUTY_SHARE : DUTY_RELEASE;
        levels[routine->number] = level + 1;
    }
}

static void protect_calls(const struct routine *routine)
{
    g_autoptr(Body) body = body_new(routine->code, routine);
    for (uint32_t i = 0; i < routine->call_count; i++) {
        struct call *call = &routine->calls[i];
        call->protection = protection_at(body, body_find(body, call->addr));
    }
}

/* In how many ways a routine is seen to run. Each includes those before it. */
enum exposure { UNSEEN, RUNS_ONCE, RUNS_LOCKED, RUNS_IN_ONE_THREAD, RUNS_FREELY };

static const uint8_t protection_of_exposure[RUNS_FREELY + 1] = {
    [RUNS_ONCE] = PROTECTION_ONCE,
    [RUNS_LOCKED] = PROTECTION_LOCK,
    [RUNS_IN_ONE_THREAD] = PROTECTION_ONE_THREAD,
};

static enum exposure exposure_of_entry(const struct routine *routine)
{
    /* The last two are the destructors that GCC and Clang write for a C++ static. */
    if (routine->runs_once || (routine->name && (g_str_has_prefix(routine->name, "__tcf_") ||
                                                 g_str_has_prefix(routine->name, "__cxx_global_"))))
        return RUNS_ONCE;
    return routine_is_entry(routine) ? RUNS_FREELY : UNSEEN;
}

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
            const struct call *call = &routine->calls[i];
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

void protection_spread(const GPtrArray *all)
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
    for (guint i = 0; i < count; i++) /* Those that only call each other. */
        if (exposures[i] == UNSEEN)
            expose(exposures, routines[i], RUNS_FREELY);
    for (guint i = 0; i < count; i++)
        routines[i]->protection = protection_of_exposure[exposures[i]];
}
