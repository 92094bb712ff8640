#include "record/collect/calls/counts.h"

#include "patch/counting.h"
#include "record/clock.h"
#include "record/collect/calls/arcs.h"
#include "record/collect/calls/timings.h"

static GArray *read_counters(const struct subject *subject, const struct watch *watch)
{
    return shared_read(subject->shared, watch->slot, 0, sizeof(uint64_t), subject->counter_count);
}

void counts_restart(const struct subject *subject, struct watch *watch)
{
    if (!watch->page)
        return;
    watch->counters_before = read_counters(subject, watch);
    watch->arcs_before = arcs_read(subject, watch);
    timings_restart(subject, watch);
}

/* A thread that was started without libc's help counts into the block of the one that started it.
 */
static void note_stranger(const struct subject *subject, const struct watch *watch)
{
    bool is_kernel_worker = watch->name && g_str_has_prefix(watch->name, "iou-");
    if (subject->shared && !subject->is_held && !is_kernel_worker && watch->last.cpu_ns > NS_PER_MS)
        subject->shared->page->troubles |= TROUBLE_LOST_THREAD;
}

/* Returns NULL for a count that no processor could have reached in the time. */
static GArray *read_calls(const struct subject *subject, const struct watch *watch)
{
    enum { MAX_CALLS_PER_NS = 16 };
    uint64_t most = MAX_CALLS_PER_NS * (uint64_t)(clock_now_ns() - subject->start_ns);
    g_autoptr(GArray) counters = read_counters(subject, watch);
    uint64_t *calls = (void *)counters->data;
    for (guint i = 0; i < counters->len; i++) {
        if (watch->counters_before && i < watch->counters_before->len)
            calls[i] -= g_array_index(watch->counters_before, uint64_t, i);
        if (calls[i] > most)
            return NULL;
    }
    return g_steal_pointer(&counters);
}

/* With arcs, a redirected call has its pair's counter instead of its callee's. */
static void append_pairs(struct calltree *tree, const struct image *image, uint64_t *calls,
                         struct ledger *ledger)
{
    size_t function_count = 0, pair_count = 0;
    const struct counted_function *functions = counting_functions(image->counting, &function_count);
    const struct counted_pair *pairs = counting_pairs(image->counting, &pair_count);
    for (size_t i = 0; i < pair_count; i++) {
        uint64_t pair_calls = calls[function_count + i];
        if (pair_calls == 0)
            continue;
        calls[pairs[i].callee] += pair_calls;
        ledger_add_arc(ledger, (int32_t)calltree_site(tree, image, pairs[i].caller_addr),
                       calltree_site(tree, image, functions[pairs[i].callee].addr), pair_calls);
    }
}

/* orphans, if there are arcs, has the calls whose caller is unknown. */
static void append_block(struct calltree *tree, const struct counter_block *block, uint64_t *calls,
                         const uint64_t *orphans, struct ledger *ledger)
{
    if (block->image->not_counted)
        return;
    append_pairs(tree, block->image, calls + block->first, ledger);
    size_t count = 0;
    const struct counted_function *functions = counting_functions(block->image->counting, &count);
    for (size_t i = 0, counter = block->first; i < count; i++, counter++) {
        if (calls[counter] == 0 || functions[i].refusal)
            continue;
        uint32_t site = calltree_site(tree, block->image, functions[i].addr);
        struct count row = { (int32_t)ledger->threads->len, (int32_t)site,
                             (int64_t)calls[counter] };
        g_array_append_val(ledger->counts, row);
        if (orphans && orphans[counter])
            ledger_add_arc(ledger, PROFILE_NONE, site, orphans[counter]);
    }
}

bool counts_settle(struct subject *subject, const struct watch *watch, struct ledger *ledger)
{
    if (!watch->page) {
        note_stranger(subject, watch);
        return false;
    }
    if (!subject->shared->settings.counters_bytes || subject->is_damaged ||
        subject->has_false_counts || subject->is_held)
        return false;
    g_autoptr(GArray) calls = read_calls(subject, watch);
    subject->is_damaged = !calls || !timings_settle(subject, watch, ledger);
    if (subject->is_damaged)
        return false;

    g_autoptr(GArray) arcs = arcs_read(subject, watch);
    g_autoptr(GArray) orphans = arcs ? g_array_copy(calls) : NULL;
    if (arcs)
        arcs_settle(subject, watch, arcs, (void *)orphans->data, ledger);
    for (guint i = 0; i < subject->counter_blocks->len; i++)
        append_block(&subject->watchers->tree,
                     &g_array_index(subject->counter_blocks, struct counter_block, i),
                     (void *)calls->data, orphans ? (void *)orphans->data : NULL, ledger);
    return true;
}
