#include "record/counts.h"

#include "patch/counting.h"
#include "record/clock.h"

bool counts_allot(struct subject *subject, struct image *image, uint32_t *first)
{
    for (guint i = 0; i < subject->counter_blocks->len; i++) {
        const struct counter_block *block =
            &g_array_index(subject->counter_blocks, struct counter_block, i);
        *first = block->first;
        if (block->image == image)
            return true;
    }
    size_t count = 0;
    counting_functions(image->counting, &count);
    if (!subject->shared ||
        (subject->counter_count + count) * sizeof(uint64_t) > subject->shared->counters_bytes)
        return false;
    struct counter_block block = { image, subject->counter_count };
    g_array_append_val(subject->counter_blocks, block);
    subject->counter_count += count;
    *first = block.first;
    return true;
}

void counts_inherit(struct subject *child, const struct subject *parent)
{
    g_array_append_vals(child->counter_blocks, parent->counter_blocks->data,
                        parent->counter_blocks->len);
    child->counter_count = parent->counter_count;
    child->has_false_counts = parent->has_false_counts;
}

void counts_restart(const struct subject *subject, struct watch *watch)
{
    if (!watch->page)
        return;
    g_free(watch->counters_before);
    watch->counters_before_count = subject->counter_count;
    watch->counters_before =
        shared_read_counters(subject->shared, watch->slot, subject->counter_count);
}

/* A thread that was started without libc's help counts into the block of the one that started it.
 */
static void note_stranger(const struct subject *subject, const struct watch *watch)
{
    bool is_kernel_worker = watch->name && g_str_has_prefix(watch->name, "iou-");
    if (subject->shared && !subject->is_held && !is_kernel_worker && watch->last.cpu_ns > NS_PER_MS)
        subject->shared->page->troubles |= TROUBLE_LOST_THREAD;
}

/* Returns false for a count that no processor could have reached in the time. */
static bool append_block(const struct subject *subject, const struct counter_block *block,
                         const uint64_t *calls, struct ledger *ledger)
{
    enum { MAX_CALLS_PER_NS = 16 };
    uint64_t most = MAX_CALLS_PER_NS * (uint64_t)(clock_now_ns() - subject->start_ns);
    size_t count = 0;
    const struct counted_function *functions = counting_functions(block->image->counting, &count);
    for (size_t i = 0; i < count; i++) {
        if (calls[i] > most)
            return false;
        if (calls[i] == 0 || functions[i].refusal)
            continue;
        uint32_t site = calltree_site(&subject->watchers->tree, block->image, functions[i].addr);
        struct count row = { (int32_t)ledger->threads->len, (int32_t)site, (int64_t)calls[i] };
        g_array_append_val(ledger->counts, row);
    }
    return true;
}

bool counts_settle(struct subject *subject, const struct watch *watch, struct ledger *ledger)
{
    if (!watch->page) {
        note_stranger(subject, watch);
        return false;
    }
    g_autofree uint64_t *calls =
        shared_read_counters(subject->shared, watch->slot, subject->counter_count);
    for (size_t i = 0; i < watch->counters_before_count; i++)
        calls[i] -= watch->counters_before[i];

    guint first_row = ledger->counts->len;
    for (guint i = 0; i < subject->counter_blocks->len; i++) {
        const struct counter_block *block =
            &g_array_index(subject->counter_blocks, struct counter_block, i);
        subject->is_damaged |= !append_block(subject, block, calls + block->first, ledger);
    }
    bool are_known =
        subject->shared->counters_bytes && !subject->is_damaged && !subject->has_false_counts;
    if (!are_known)
        g_array_set_size(ledger->counts, first_row);
    return are_known;
}
