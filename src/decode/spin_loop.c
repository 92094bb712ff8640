/* The search follows both sides of each branch, from the given address until it is back there. It
 * abandons a path at the first sign of work, so it ends after a few instructions in most code. */
#include "decode/spin_loop.h"

#include "decode/spin_insn.h"

#include <string.h>

/* These leave room for unoptimised code, and for a backoff or a deadline. */
enum { LONGEST_LOOP = 40, MOST_ARITHMETIC = 6, TINY_FUNCTION_BYTES = 200, DEEPEST_CALL = 3 };
enum { SEARCH_BUDGET = 2000 }; /* Instructions, over all paths. */

static bool is_named(const struct symbol *function, const char *const *names)
{
    if (!function || !function->name)
        return false;
    const char *start = function->name + strspn(function->name, "_");
    g_autofree char *name = g_strndup(start, strcspn(start, "@"));
    return g_strv_contains(names, name);
}

bool spin_loop_is_yield(const struct symbol *function)
{
    static const char *const names[] = { "sched_yield", "thrd_yield", "pthread_yield", NULL };
    return is_named(function, names);
}

static bool is_harmless(const struct symbol *function)
{
    static const char *const names[] = { "clock_gettime",
                                         "gettimeofday",
                                         "ZNSt6chrono3_V212steady_clock3nowEv",
                                         "ZNSt6chrono3_V212system_clock3nowEv",
                                         "stack_chk_fail",
                                         NULL };
    return is_named(function, names);
}

static bool tries_lock(const struct symbol *function)
{
    static const char *const names[] = { "pthread_spin_trylock", "pthread_mutex_trylock",
                                         "sem_trywait", NULL };
    return is_named(function, names) ||
           (function && function->name && g_str_has_prefix(function->name, "__aarch64_"));
}

static struct spin_insn decode(struct binary *binary, uint64_t addr)
{
    size_t size_bytes = 0;
    const uint8_t *bytes = binary_bytes_at(binary, addr, &size_bytes);
    return bytes ? spin_insn_decode(bytes, size_bytes, addr)
                 : (struct spin_insn){ .role = SPIN_ROLE_WORK, .size_bytes = 1 };
}

/* Returns the role of a whole call, which is the greatest role of any instruction in the callee. */
static enum spin_role role_of_call(struct binary *binary, uint64_t target, int depth)
{
    const struct symbol *callee = target ? symtab_at(symtab_of(binary), target) : NULL;
    if (spin_loop_is_yield(callee))
        return SPIN_ROLE_PAUSE;
    if (tries_lock(callee))
        return SPIN_ROLE_ATOMIC;
    if (is_harmless(callee))
        return SPIN_ROLE_TEST;
    if (!callee || callee->is_plt || callee->size_bytes > TINY_FUNCTION_BYTES ||
        depth == DEEPEST_CALL)
        return SPIN_ROLE_WORK;

    enum spin_role role = SPIN_ROLE_TEST;
    bool has_loop = false;
    int arithmetic = 0;
    struct spin_insn insn;
    for (uint64_t addr = callee->addr;
         addr < callee->addr + callee->size_bytes && role != SPIN_ROLE_WORK;
         addr += insn.size_bytes) {
        insn = decode(binary, addr);
        bool leaves = insn.target - callee->addr >= callee->size_bytes;
        if (insn.flow == FLOW_CALL || (insn.flow == FLOW_JUMP && leaves))
            insn.role = role_of_call(binary, insn.target, depth + 1);
        else
            has_loop |= !leaves && insn.target <= addr;
        arithmetic += insn.role == SPIN_ROLE_ARITHMETIC;
        role = MAX(role, insn.role);
    }
    return arithmetic > MOST_ARITHMETIC || (has_loop && role != SPIN_ROLE_PAUSE) ? SPIN_ROLE_WORK
                                                                                 : role;
}

struct search {
    struct binary *binary;
    uint64_t start;
    bool must_end_in_call;
    bool takes_calls_for_pauses;
    int budget;
    uint64_t visited[LONGEST_LOOP]; /* The addresses on the current path. */
};

/* What the instructions on the current path add up to. */
struct path {
    int length, arithmetic;
    uint32_t advanced, addressing;
    bool has_paused;
    struct spin_insn last;
};

static enum spin_verdict judge_loop(const struct search *search, const struct path *path)
{
    if (!path->has_paused || (search->must_end_in_call && path->last.flow != FLOW_CALL))
        return SPIN_NO;
    return path->last.role == SPIN_ROLE_ATOMIC ? SPIN_MAYBE : SPIN_YES;
}

static enum spin_verdict follow(struct search *search, uint64_t addr, struct path path)
{
    if (path.length > 0 && addr == search->start)
        return judge_loop(search, &path);
    if (path.length == LONGEST_LOOP || search->budget-- <= 0)
        return SPIN_NO;
    for (int i = 0; i < path.length; i++)
        if (search->visited[i] == addr)
            return SPIN_NO;
    search->visited[path.length++] = addr;

    struct spin_insn insn = decode(search->binary, addr);
    if (insn.flow == FLOW_CALL)
        insn.role = search->takes_calls_for_pauses && insn.target
                        ? SPIN_ROLE_PAUSE
                        : role_of_call(search->binary, insn.target, 0);
    path.last = insn;
    path.arithmetic += insn.role == SPIN_ROLE_ARITHMETIC;
    path.advanced |= insn.advanced;
    path.addressing |= insn.addressing;
    path.has_paused |= insn.role == SPIN_ROLE_PAUSE;
    if (insn.role == SPIN_ROLE_WORK || path.arithmetic > MOST_ARITHMETIC ||
        path.advanced & path.addressing)
        return SPIN_NO;

    enum spin_verdict verdict = SPIN_NO;
    if (insn.target && insn.flow != FLOW_CALL)
        verdict = follow(search, insn.target, path);
    if (verdict == SPIN_NO && insn.flow <= FLOW_CALL)
        verdict = follow(search, addr + insn.size_bytes, path);
    return verdict;
}

/* Judging a call needs the binary's symbols, which are slow to read in a large one. So until they
 * have been read, a first search finds out whether there would be a spin loop even if every call
 * were a pause. */
static enum spin_verdict search_from(struct binary *binary, uint64_t addr, bool must_end_in_call)
{
    struct search search = { binary, addr, must_end_in_call, .budget = SEARCH_BUDGET };
    struct search hopeful = search;
    hopeful.takes_calls_for_pauses = true;
    if (!symtab_is_read(binary) && follow(&hopeful, addr, (struct path){ 0 }) == SPIN_NO &&
        hopeful.budget > 0)
        return SPIN_NO;
    return follow(&search, addr, (struct path){ 0 });
}

enum spin_verdict spin_loop_at(struct binary *binary, uint64_t addr)
{
    return search_from(binary, addr, false);
}

enum spin_verdict spin_loop_around_call(struct binary *binary, uint64_t return_addr)
{
    return search_from(binary, return_addr, true);
}

bool spin_loop_has_pause(struct binary *binary, const struct symbol *function)
{
    struct spin_insn insn;
    for (uint64_t addr = function->addr; addr < function->addr + function->size_bytes;
         addr += insn.size_bytes) {
        insn = decode(binary, addr);
        if (insn.role == SPIN_ROLE_PAUSE)
            return true;
    }
    return false;
}
