#include "record/collect/samples/spinning.h"

#include "record/target/module.h"

#include <string.h>

/* A spin loop's callees are tiny, so it is among this many innermost frames. */
enum { LOOP_DEPTH = 4 };

enum question { IS_IN_LOOP, IS_CALLED_IN_LOOP, IS_OPENMP_WAIT };

void spin_cache_clear(struct spin_cache *cache)
{
    interner_clear(&cache->keys);
    g_clear_pointer(&cache->verdicts, g_byte_array_unref);
}

/* Functions that start regions or hand out work also pause, for the library's own locks. They are
 * exported, so they have names even in a stripped library. */
static bool is_openmp_wait(struct binary *binary, const struct symbol *function)
{
    static const char *const words[] = { "wait", "barrier", "lock_slow", "get_slow" };
    bool may_be_wait = !function->name;
    for (size_t i = 0; function->name && i < G_N_ELEMENTS(words); i++)
        may_be_wait |= strstr(function->name, words[i]) != NULL;
    return may_be_wait && spin_loop_has_pause(binary, function);
}

static enum spin_verdict answer(const struct module_file *module, uint64_t addr,
                                enum question question)
{
    struct binary *binary = module->binary;
    if (question == IS_CALLED_IN_LOOP)
        return spin_loop_around_call(binary, addr + 1);
    /* Only glibc and a static program define the functions that yield. */
    bool needs_name =
        question == IS_OPENMP_WAIT || module->is_program || module_serves_openmp(module);
    const struct symbol *function = needs_name ? symtab_at(symtab_of(binary), addr) : NULL;
    if (question == IS_OPENMP_WAIT)
        return function && is_openmp_wait(binary, function) ? SPIN_YES : SPIN_NO;
    return spin_loop_is_yield(function) ? SPIN_YES : spin_loop_at(binary, addr);
}

static enum spin_verdict ask(struct spin_cache *cache, const struct unwind_frame *frame,
                             enum question question)
{
    const struct module_file *module = frame->owner;
    if (!module->binary || module->is_runtime)
        return SPIN_NO;
    if (!cache->verdicts)
        cache->verdicts = g_byte_array_new();
    uint64_t key = (uint64_t)module->id << (64 - MODULE_ID_BITS) ^ (frame->addr << 2 | question);
    uint32_t number = interner_add(&cache->keys, key);
    if (number == cache->verdicts->len) {
        uint8_t verdict = answer(module, frame->addr, question);
        g_byte_array_append(cache->verdicts, &verdict, 1);
    }
    return cache->verdicts->data[number];
}

enum spin_verdict spinning_judge(struct spin_cache *cache, const GArray *frames)
{
    const struct unwind_frame *all = (const struct unwind_frame *)frames->data;
    for (guint i = 0; i < frames->len && module_serves_openmp(all[i].owner); i++)
        if (((const struct module_file *)all[i].owner)->is_openmp &&
            ask(cache, &all[i], IS_OPENMP_WAIT) == SPIN_YES)
            return SPIN_YES;
    for (guint i = 0; i < MIN(frames->len, LOOP_DEPTH); i++) {
        enum spin_verdict verdict = ask(cache, &all[i], i == 0 ? IS_IN_LOOP : IS_CALLED_IN_LOOP);
        if (verdict != SPIN_NO)
            return verdict;
    }
    return SPIN_NO;
}
