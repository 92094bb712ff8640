/* calls_collector: reads each thread's call counters, arcs and timed calls from shared memory. The
 * runtime adds them up, so there is nothing to do until the thread is flushed. */
#include "patch/counting.h"
#include "record/clock.h"
#include "record/collect/calls/arcs.h"
#include "record/collect/calls/timings.h"

/* What the thread had counted when the window opened. All are NULL if it began after that. */
struct calls_state {
    GArray *counters, *arcs, *timings;
};

static struct calls_state *state_of(const struct traced_thread *thread)
{
    return COLLECTOR_STATE(calls, thread);
}

static GArray *read_counters(const struct traced_process *process,
                             const struct traced_thread *thread)
{
    return shared_memory_read(process->shared, thread->slot, 0, sizeof(uint64_t),
                              process->counter_count);
}

static void reset(struct traced_thread *thread)
{
    if (thread->page)
        *state_of(thread) =
            (struct calls_state){ .counters = read_counters(thread->process, thread),
                                  .arcs = arcs_read(thread->process, thread),
                                  .timings = timings_read(thread->process, thread) };
}

/* Warns of a thread that the runtime does not follow. One that was started without libc adds to the
 * counters of the thread that started it. */
static void warn_of_unfollowed_thread(const struct traced_process *process,
                                      const struct traced_thread *thread)
{
    if (process->shared && !process->is_held && thread->last.cpu_ns > NS_PER_MS)
        process->shared->page->warnings |= WARNING_LOST_THREAD;
}

/* Returns the calls of each counter since the window opened. Returns NULL if a count is more than a
 * processor could have reached in the time, which means that it was overwritten. */
static GArray *read_calls(const struct traced_process *process, const struct traced_thread *thread)
{
    enum { MAX_CALLS_PER_NS = 16 };
    uint64_t most = MAX_CALLS_PER_NS * (uint64_t)(clock_now_ns() - process->start_ns);
    g_autoptr(GArray) counters = read_counters(process, thread);
    const GArray *before = state_of(thread)->counters;
    uint64_t *calls = (void *)counters->data;
    for (guint i = 0; i < counters->len; i++) {
        if (before && i < before->len)
            calls[i] -= g_array_index(before, uint64_t, i);
        if (calls[i] > most)
            return NULL;
    }
    return g_steal_pointer(&counters);
}

/* With --arcs, a redirected call is counted for its pair of caller and callee. This appends those
 * arcs, and adds their calls to the callees' own. */
static void append_pairs(struct calltree *tree, const struct module_file *module, uint64_t *calls,
                         struct raw_profile *raw)
{
    size_t function_count = 0, pair_count = 0;
    const struct counted_function *functions =
        counting_functions(module->counting, &function_count);
    const struct counted_pair *pairs = counting_pairs(module->counting, &pair_count);
    for (size_t i = 0; i < pair_count; i++) {
        uint64_t pair_calls = calls[function_count + i];
        if (pair_calls == 0)
            continue;
        calls[pairs[i].callee] += pair_calls;
        raw_profile_add_arc(raw, (int32_t)calltree_site(tree, module, pairs[i].caller_addr),
                            calltree_site(tree, module, functions[pairs[i].callee].addr),
                            pair_calls);
    }
}

/* Appends the counts of one module. `orphans` has the calls whose caller is unknown, and is NULL
 * without --arcs. */
static void append_block(struct calltree *tree, const struct counter_block *block, uint64_t *calls,
                         const uint64_t *orphans, struct raw_profile *raw)
{
    if (block->module->not_counted)
        return;
    append_pairs(tree, block->module, calls + block->first, raw);
    size_t count = 0;
    const struct counted_function *functions = counting_functions(block->module->counting, &count);
    for (size_t i = 0, counter = block->first; i < count; i++, counter++) {
        if (calls[counter] == 0 || functions[i].refusal)
            continue;
        uint32_t site = calltree_site(tree, block->module, functions[i].addr);
        struct count row = { (int32_t)raw->rows->threads->len, (int32_t)site,
                             (int64_t)calls[counter] };
        g_array_append_val(raw->rows->counts, row);
        if (orphans && orphans[counter])
            raw_profile_add_arc(raw, PROFILE_NONE, site, orphans[counter]);
    }
}

/* Appends the counts, arcs and timings of the thread. Returns whether they are known. */
static bool append_calls(struct traced_process *process, const struct traced_thread *thread,
                         struct raw_profile *raw)
{
    if (!thread->page && !thread->is_kernel_worker) {
        warn_of_unfollowed_thread(process, thread);
        return process->counts_in_parent;
    }
    if (!process->shared || !process->shared->settings.counters_bytes || process->is_damaged ||
        process->has_false_counts || process->is_held)
        return false;
    if (!thread->page)
        return true; /* A worker of the kernel's is known to have made no calls. */
    g_autoptr(GArray) calls = read_calls(process, thread);
    process->is_damaged = !calls || !timings_flush(process, thread, state_of(thread)->timings, raw);
    if (process->is_damaged)
        return false;

    g_autoptr(GArray) arcs = arcs_read(process, thread);
    g_autoptr(GArray) orphans = arcs ? g_array_copy(calls) : NULL;
    if (arcs)
        arcs_flush(process, arcs, state_of(thread)->arcs, (void *)orphans->data, raw);
    for (guint i = 0; i < process->counter_blocks->len; i++)
        append_block(&process->recording->tree,
                     &g_array_index(process->counter_blocks, struct counter_block, i),
                     (void *)calls->data, orphans ? (void *)orphans->data : NULL, raw);
    return true;
}

static void flush(struct traced_thread *thread, struct thread *row, struct raw_profile *raw)
{
    guint first = raw->rows->counts->len;
    row->counted = append_calls(thread->process, thread, raw);
    peak_memory_note_calls(&thread->process->memory, &thread->recording->tree, raw->rows->counts,
                           first);
}

static void clear(struct traced_thread *thread)
{
    g_clear_pointer(&state_of(thread)->counters, g_array_unref);
    g_clear_pointer(&state_of(thread)->arcs, g_array_unref);
    g_clear_pointer(&state_of(thread)->timings, g_array_unref);
}

const struct collector calls_collector = {
    .thread_state_bytes = sizeof(struct calls_state),
    .reset = reset,
    .flush = flush,
    .clear = clear,
};
