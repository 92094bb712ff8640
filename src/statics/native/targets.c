#include "statics/native/targets.h"

#include "binary/addresses.h"

enum { REACH_BYTES = 64, MAX_GUESSED_OFFSET = 4096 };

/* The last that begins at or before addr. */
static const struct target *last_from(const GArray *targets, uint64_t addr)
{
    size_t count = addresses_below(targets, addr + 1);
    return count > 0 ? &g_array_index(targets, struct target, count - 1) : NULL;
}

const struct target *targets_at(const GArray *targets, uint64_t addr)
{
    const struct target *target = last_from(targets, addr);
    return target && addr - target->addr < target->size_bytes ? target : NULL;
}

bool targets_are_near(const GArray *targets, uint64_t addr)
{
    const struct target *target = last_from(targets, addr + REACH_BYTES);
    return target && (target->addr > addr || addr - target->addr <= target->size_bytes);
}

const struct target *targets_used(const GArray *targets, const struct use *use)
{
    uint64_t addr = use->pointer.addr;
    const struct target *target = targets_at(targets, addr);
    /* For table[i - 1], compilers index from just before the table. That is the end of another
     * variable, where there is no room for a second element. */
    bool is_indexed_store = use->kind == USE_WRITE && use->pointer.is_indexed && !use->callee;
    if (is_indexed_store &&
        (!target || target->addr + target->size_bytes - addr <= use->size_bytes)) {
        size_t next = addresses_below(targets, addr + 1);
        const struct target *table =
            next < targets->len ? &g_array_index(targets, struct target, next) : NULL;
        if (table && table->addr - addr <= REACH_BYTES && table->size_bytes > use->size_bytes)
            return table;
    }
    /* Any large number falls within some huge array. */
    bool is_unlikely = target && use->pointer.is_guessed && use->kind != USE_WRITE &&
                       addr - target->addr > MAX_GUESSED_OFFSET;
    return is_unlikely ? NULL : target;
}
