#include "record/collect/calls/arcs.h"

#include "channel/arcs.h"
#include "decode/prologue.h"
#include "record/collect/calls/tail_calls.h"
#include "record/instrument/counter_slots.h"

#include <string.h>

GArray *arcs_read(const struct subject *subject, const struct watch *watch)
{
    uint32_t offset = subject->shared->settings.arcs_offset;
    if (!offset)
        return NULL;
    return shared_read_rows(subject->shared, watch->slot, offset,
                            offset + offsetof(struct arc_table, records), sizeof(struct arc_record),
                            MAX_ARC_RECORDS);
}

struct place {
    const struct image *image;
    const struct symbol *symbol; /* May be NULL. */
};

/* The function or stub that the call before return_addr names, or NULL. */
static const struct symbol *directly_called(struct binary *binary, uint64_t return_addr)
{
    enum { CALL_BYTES = 5 };
    size_t size_bytes = 0;
    uint64_t addr = return_addr - CALL_BYTES;
    const uint8_t *code = binary_bytes_at(binary, addr, &size_bytes);
    struct prologue_instruction call;
    if (!code || !prologue_decode(code, size_bytes, addr, &call) || call.effect != PROLOGUE_CALL ||
        call.size_bytes != CALL_BYTES)
        return NULL;
    const struct symbol *symbol = symtab_at(symtab_of(binary), call.value);
    return symbol && symbol->addr == call.value ? symbol : NULL;
}

static struct place exported_by(const struct image *image, const char *name)
{
    uint64_t addr = binary_export(image->binary, name);
    return (struct place){ image, addr ? symtab_at(symtab_of(image->binary), addr) : NULL };
}

/* The callee's own module comes first, since most calls through a stub are just what they seem. */
static struct place behind_stub(const struct subject *subject, const struct symbol *stub,
                                const struct image *callee_image)
{
    g_autofree char *name = g_strndup(stub->name, strcspn(stub->name, "@"));
    struct place place = exported_by(callee_image, name);
    for (guint i = 0; !place.symbol && i < subject->counter_blocks->len; i++)
        place = exported_by(g_array_index(subject->counter_blocks, struct counter_block, i).image,
                            name);
    return place;
}

static const struct image *image_of(const struct subject *subject, uint64_t site_key)
{
    for (guint i = 0;; i++) {
        const struct image *image =
            g_array_index(subject->counter_blocks, struct counter_block, i).image;
        if (image->id == calltree_site_image(site_key))
            return image;
    }
}

/* A tail call leaves the return address of an earlier call, so the function that this one named
 * tells whether there was one. A call through a pointer names none, and is taken at its word. */
static int32_t caller_of(struct subject *subject, const struct arc_record *record, uint32_t callee)
{
    struct calltree *tree = &subject->watchers->tree;
    struct unwind_code code;
    if (!space_find_code(&subject->space, record->layout, record->return_addr - 1, &code))
        return PROFILE_NONE;
    const struct image *image = code.owner,
                       *callee_image = image_of(subject, tree->sites.keys[callee]);
    if (image->is_runtime)
        return PROFILE_NONE;
    /* A signal handler or a coroutine returns to a function's first byte, which follows no call. */
    bool follows_call = !image->binary || symtab_at(symtab_of(image->binary), code.addr);
    int32_t apparent = (int32_t)calltree_site(tree, image, code.addr + !follows_call);
    struct place called = { image,
                            image->binary ? directly_called(image->binary, code.addr + 1) : NULL };
    if (!called.symbol || (called.symbol->is_plt && !called.symbol->name))
        return apparent;
    if (called.symbol->is_plt)
        called = behind_stub(subject, called.symbol, callee_image);
    if (!called.symbol)
        return PROFILE_NONE;

    uint64_t callee_addr =
        called.image == callee_image ? calltree_site_addr(tree->sites.keys[callee]) : 0;
    struct jumpers jumpers = jumpers_find(called.image->binary, called.symbol, callee_addr);
    /* With none, the call was to the callee itself, or to an indirect function that chose it. */
    if (jumpers.count == 0)
        return apparent;
    if (jumpers.count > 1 || called.symbol->addr == callee_addr)
        return PROFILE_NONE;
    return (int32_t)calltree_site(tree, called.image, jumpers.addr);
}

void arcs_settle(struct subject *subject, const struct watch *watch, const GArray *records,
                 uint64_t *entries, struct ledger *ledger)
{
    for (guint i = 0; i < records->len; i++) {
        const struct arc_record *record = &g_array_index(records, struct arc_record, i);
        uint64_t calls = record->calls;
        if (watch->arcs_before && i < watch->arcs_before->len)
            calls -= g_array_index(watch->arcs_before, struct arc_record, i).calls;
        uint32_t callee = 0;
        if (!counters_site_of(subject, record->counter, &callee) ||
            image_of(subject, subject->watchers->tree.sites.keys[callee])->not_counted)
            continue;
        /* A running thread has moved on between the two readings. */
        calls = MIN(calls, entries[record->counter]);
        entries[record->counter] -= calls;
        ledger->looked_up_calls += (int64_t)calls;
        if (calls)
            ledger_add_arc(ledger, caller_of(subject, record, callee), callee, calls);
    }
}
