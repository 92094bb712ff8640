#include "statics/jvm/guards.h"

#include <string.h>

enum { MAX_HANDLER_INSTRUCTIONS = 64, MAX_PREAMBLE_INSTRUCTIONS = 4 };

struct finder {
    const struct bytecode *code;
    const struct operands *operands;
    /* For each instruction and kind of lock, by how much the number of locks held changes there. */
    int (*changes)[GUARD_COUNT];
};

static bool calls_lock(const struct jvm_instruction *instruction, const char *method)
{
    return bytecode_is_call(instruction) &&
           g_str_has_prefix(instruction->constant->owner, "java/util/concurrent/locks/") &&
           g_str_has_prefix(instruction->constant->name, method);
}

/* Returns the kind of lock that an instruction takes or releases. A read lock counts as none. */
static enum jvm_guard guard_of(const struct finder *finder,
                               const struct jvm_instruction *instruction)
{
    if (instruction->constant && (strstr(instruction->constant->owner, "ReadLock") ||
                                  g_str_equal(instruction->constant->name, "unlockRead")))
        return GUARD_NONE;
    struct value_sources sources = operands_first(finder->operands, instruction);
    if (sources.count == 1 && calls_lock(sources.all[0], "readLock"))
        return GUARD_NONE;
    if (sources.count == 1 && calls_lock(sources.all[0], "writeLock"))
        sources = operands_first(finder->operands, sources.all[0]);
    for (unsigned i = 0; i < sources.count; i++) {
        uint8_t opcode = sources.all[i]->opcode;
        if (opcode == OP_THIS || opcode == OP_PARAMETER || opcode == OP_GETFIELD ||
            opcode == OP_NEW)
            return GUARD_INSTANCE;
    }
    return GUARD_SHARED;
}

static void cover(struct finder *finder, unsigned start, unsigned end, enum jvm_guard guard)
{
    finder->changes[start][guard]++;
    finder->changes[end][guard]--;
}

/* Returns the kind of lock that an exception handler releases. `start` is the first instruction
 * that the handler covers. */
static enum jvm_guard guard_of_handler(const struct finder *finder, unsigned handler,
                                       unsigned start)
{
    const struct jvm_instruction *all = finder->code->instructions;
    unsigned end = MIN(finder->code->count, handler + MAX_HANDLER_INSTRUCTIONS);
    for (unsigned i = handler; i < end && bytecode_falls_through(&all[i]); i++) {
        if (calls_lock(&all[i], "unlock"))
            return guard_of(finder, &all[i]);
        if (all[i].opcode == OP_MONITORENTER || calls_lock(&all[i], "lock"))
            break; /* This `finally` takes a lock of its own. */
        if (all[i].opcode != OP_MONITOREXIT)
            continue;
        /* The handler reads the monitor from a local variable that other blocks may reuse. The
         * monitorenter just before the block shows the object more reliably. */
        for (unsigned back = 1; back <= MIN(start, MAX_PREAMBLE_INSTRUCTIONS); back++)
            if (all[start - back].opcode == OP_MONITORENTER)
                return guard_of(finder, &all[start - back]);
        return guard_of(finder, &all[i]);
    }
    return GUARD_NONE;
}

/* A `synchronized` block has an exception handler that covers exactly the locked code, and so does
 * a `try` whose `finally` unlocks. That is more reliable than pairing locks with unlocks, since an
 * early return puts an unlock in the middle. */
static void cover_handled(struct finder *finder)
{
    const struct bytecode *code = finder->code;
    const GArray *handlers = code->method->handlers;
    g_autofree uint8_t *guards = handlers ? g_new0(uint8_t, code->count) : NULL;
    for (unsigned i = 0; handlers && i < handlers->len; i++) {
        struct class_handler handler = g_array_index(handlers, struct class_handler, i);
        unsigned number = bytecode_number(code, handler.handler_pc);
        unsigned start = bytecode_number(code, handler.start_pc);
        if (!handler.catches_all)
            continue;
        if (guards[number] == GUARD_NONE)
            guards[number] = guard_of_handler(finder, number, start);
        cover(finder, start, bytecode_number(code, handler.end_pc), guards[number]);
    }
}

/* Covers the code between `lock` and `unlock` where there is no `finally`. */
static void cover_unhandled(struct finder *finder)
{
    const struct jvm_instruction *all = finder->code->instructions, *lock = NULL;
    for (unsigned i = 0; i < finder->code->count; i++) {
        if (calls_lock(&all[i], "lock")) {
            lock = &all[i];
        } else if (lock && calls_lock(&all[i], "unlock")) {
            cover(finder, lock - all, i, guard_of(finder, lock));
            lock = NULL;
        }
    }
}

uint8_t *jvm_guards_find(const struct bytecode *code, const struct operands *operands)
{
    g_autofree void *changes = g_malloc0_n(code->count + 1, sizeof(int[GUARD_COUNT]));
    struct finder finder = { code, operands, changes };
    if (code->method->flags & ACCESS_SYNCHRONIZED)
        cover(&finder, 0, code->count,
              code->method->flags & ACCESS_STATIC ? GUARD_SHARED : GUARD_INSTANCE);
    cover_handled(&finder);
    cover_unhandled(&finder);
    uint8_t *guards = g_new(uint8_t, code->count);
    int instance = 0, shared = 0;
    for (unsigned i = 0; i < code->count; i++) {
        instance += finder.changes[i][GUARD_INSTANCE];
        shared += finder.changes[i][GUARD_SHARED];
        guards[i] = shared ? GUARD_SHARED : instance ? GUARD_INSTANCE : GUARD_NONE;
    }
    return guards;
}
