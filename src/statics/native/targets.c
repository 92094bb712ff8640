#include "statics/native/targets.h"

#include "binary/addresses.h"

enum { REACH_BYTES = 64, MAX_GUESSED_OFFSET = 4096 };

/* Returns the last target that begins at or before `addr`. */
static const struct write_target *last_from(const GArray *targets, uint64_t addr)
{
    size_t count = addresses_below(targets, addr + 1);
    return count > 0 ? &g_array_index(targets, struct write_target, count - 1) : NULL;
}

const struct write_target *targets_at(const GArray *targets, uint64_t addr)
{
    const struct write_target *target = last_from(targets, addr);
    return target && addr - target->addr < target->size_bytes ? target : NULL;
}

bool targets_are_near(const GArray *targets, uint64_t addr)
{
    const struct write_target *target = last_from(targets, addr + REACH_BYTES);
    return target && (target->addr > addr || addr - target->addr <= target->size_bytes);
}

const struct write_target *targets_used(const GArray *targets, const struct pointer_use *use)
{
    uint64_t addr = use->pointer.addr;
    const struct write_target *target = targets_at(targets, addr);
    /* For table[i - 1], a compiler indexes from just before the table. That address may be in the
     * last element of the previous variable, but an indexed store there is meant for the table. */
    bool is_indexed_store = use->kind == USE_WRITE && use->pointer.is_indexed && !use->callee;
    if (is_indexed_store &&
        (!target || target->addr + target->size_bytes - addr <= use->size_bytes)) {
        size_t next = addresses_below(targets, addr + 1);
        const struct write_target *table =
            next < targets->len ? &g_array_index(targets, struct write_target, next) : NULL;
        if (table && table->addr - addr <= REACH_BYTES && table->size_bytes > use->size_bytes)
            return table;
    }
    /* Almost any large number falls within some huge array, so a guessed address far inside one
     * counts only if it is written. */
    bool is_unlikely = target && use->pointer.is_guessed && use->kind != USE_WRITE &&
                       addr - target->addr > MAX_GUESSED_OFFSET;
    return is_unlikely ? NULL : target;
}
