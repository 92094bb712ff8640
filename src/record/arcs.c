#include "record/arcs.h"

#include "channel/arcs.h"
#include "decode/prologue.h"
#include "record/counters.h"

GArray *arcs_read(const struct subject *subject, const struct watch *watch)
{
    uint32_t offset = subject->shared->settings.arcs_offset;
    if (!offset)
        return NULL;
    return shared_read_rows(subject->shared, watch->slot, offset,
                            offset + offsetof(struct arc_table, records), sizeof(struct arc_record),
                            MAX_ARC_RECORDS);
}

/* The function of this binary that the call before return_addr names, or 0. */
static uint64_t directly_called(struct binary *binary, uint64_t return_addr)
{
    enum { CALL_BYTES = 5 };
    size_t size_bytes = 0;
    uint64_t addr = return_addr - CALL_BYTES;
    const uint8_t *code = binary_bytes_at(binary, addr, &size_bytes);
    struct prologue_instruction call;
    if (!code || !prologue_decode(code, size_bytes, addr, &call) || call.effect != PROLOGUE_CALL ||
        call.size_bytes != CALL_BYTES)
        return 0;
    const struct symbol *symbol = symtab_at(symtab_of(binary), call.value);
    return symbol && symbol->addr == call.value && !symbol->is_plt ? call.value : 0;
}

static int32_t caller_of(struct subject *subject, const struct arc_record *record, uint32_t callee)
{
    struct calltree *tree = &subject->watchers->tree;
    struct unwind_code code;
    if (!space_find_code(&subject->space, record->layout, record->return_addr - 1, &code))
        return PROFILE_NONE;
    const struct image *image = code.owner;
    if (image->is_runtime)
        return PROFILE_NONE;
    /* If the call was to another function, that one has jumped here. */
    uint64_t called = image->binary ? directly_called(image->binary, code.addr + 1) : 0;
    uint32_t jumper = called ? calltree_site(tree, image, called) : callee;
    return (int32_t)(jumper != callee ? jumper : calltree_site(tree, image, code.addr));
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
        if (!counters_site_of(subject, record->counter, &callee))
            continue;
        /* A running thread has moved on between the two readings. */
        calls = MIN(calls, entries[record->counter]);
        entries[record->counter] -= calls;
        if (calls)
            ledger_add_arc(ledger, caller_of(subject, record, callee), callee, calls);
    }
}
